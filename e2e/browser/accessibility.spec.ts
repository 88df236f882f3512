import { SETTINGS_SECTIONS } from "../../components/settings/sections";
import { until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, openVerb, rowOf, section, test } from "./fixtures";

test.describe.configure({ timeout: 300_000 });

test("the fleet and its dialogs pass axe in light and dark, and show the focus", async ({ page, curfew }) => {
  await expect(button(page, "Try the demo fleet")).toBeVisible();
  await check(page, "empty fleet");
  await button(page, "Try the demo fleet").click();
  await expect(rowOf(page, "merge-queue")).toContainText("Working", { timeout: 60_000 });
  await curfew.session("by-hand", SLEEPER);
  await page.getByLabel("Select flaky-e2e").check();
  await check(page, "fleet");

  const dialogs = {
    ...Object.fromEntries(
      ["Kill", "Force kill", "Hibernate", "Pause"].map((verb) => [
        verb,
        () => openVerb(page, verb, "flaky-e2e"),
      ]),
    ),
    ...Object.fromEntries(
      ["New agent", "Stop all", "Pause all"].map((name) => [name, () => button(page, name).click()]),
    ),
    palette: () => page.keyboard.press("Control+k"),
    keys: () => page.keyboard.press("?"),
  };
  for (const [name, open] of Object.entries(dialogs)) {
    await open();
    await expect(dialogOf(page)).toBeVisible();
    await check(page, `${name} dialog`);
    await page.keyboard.press("Escape");
    await expect(dialogOf(page)).toBeHidden();
  }
});

test("every other screen passes too, and a request is approved by keyboard alone", async ({
  page,
  curfew,
}) => {
  const visit = async (screen: string, path: string) => {
    await page.goto(new URL(path, curfew.url).href);
    await expect(page.getByRole("heading").first()).toBeAttached();
    await check(page, screen);
  };
  const omar = await curfew.person("omar", "operator");
  const agent = await curfew.spawn("fix-auth", SLEEPER, { cwd: curfew.repository({ dirty: true }) });
  const { requestId, batchId, operations } = await omar.ask("kill", [agent], { allowDirty: true });
  await visit("live agent", `/agents/${agent.id}`);
  await visit("approvals", "/approvals");
  await visit("request", `/approvals/${requestId}`);

  await until(async () => {
    await page.keyboard.press("Tab");
    return page.evaluate(() => document.activeElement.textContent.startsWith("Approve"));
  });
  await page.keyboard.press("Enter");
  expect((await curfew.untilOperation(operations[0])).status).toBe("succeeded");

  await visit("ended agent", `/agents/${agent.id}`);
  await visit("operation", `/operations/${operations[0].id}`);
  await visit("batch", `/batches/${batchId}`);
  await visit("history", "/history");
  await page.getByRole("tab").last().click();
  await check(page, "log");
  await section(page, "Settings").click();
  for (const [path, name] of Object.entries(SETTINGS_SECTIONS)) {
    await page.getByRole("link", { name, exact: true }).click();
    await page.waitForURL(`**/settings/${path}`);
    await check(page, name);
  }
  await visit("not found", "/nowhere");
  await page.context().clearCookies();
  await visit("sign in", "/sign-in");
  await visit("invitation", omar.invitation.url);
});
