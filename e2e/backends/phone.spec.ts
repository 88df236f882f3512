import fs from "node:fs";
import { check } from "../browser/accessibility";
import { button, dialogOf, expect, rowOf, test } from "../browser/fixtures";
import { setUpCli, startModel } from "./agent-clis";

test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

test("on a phone, a real Claude Code's permission prompt is read and refused in two taps from the fleet", async ({
  page,
  curfew,
}) => {
  test.setTimeout(400_000);
  const url = await startModel(curfew);
  const spawn = (name: string, prompt: string, cwd = curfew.repository()) =>
    curfew.spawn(name, ["claude", prompt], { cwd, env: setUpCli("claude", curfew.directory(), url, cwd) });
  await spawn("docs", "Write the docs SAY:done");
  await spawn("schema", "Design the schema ASK:db");
  const agent = await spawn("auth", "Fix the login test RUN:touch");
  await expect(rowOf(page, "auth")).toContainText("Run `touch ran.txt`?", { timeout: 120_000 });
  await expect(page).toHaveTitle(/^\(3\) /, { timeout: 120_000 });
  await check(page, "real questions on a phone");

  await button(page, "More: the question of auth").tap();
  await expect(dialogOf(page)).toContainText(/Bash command.*touch ran\.txt/s);
  await expect(button(dialogOf(page), "No")).toBeEnabled();
  await check(page, "a real permission prompt on a phone");
  await button(dialogOf(page), "No").tap();
  await expect(dialogOf(page)).toContainText("It has no question now");
  await curfew.untilActivity(agent, "idle");
  expect(fs.existsSync(`${agent.directory}/ran.txt`)).toBe(false);

  await page.getByRole("link", { name: "Open its page" }).tap();
  await page.getByRole("tab", { name: "Terminal" }).tap();
  await page.getByLabel("Type into the terminal").pressSequentially("Try again, SAY:typed");
  await expect(page.getByRole("log")).toContainText("Try again, SAY:typed");
  await button(page, "Press Enter").tap();
  await expect(page.getByRole("log")).toContainText("MOCK-typed");
  await check(page, "a real terminal on a phone");
});
