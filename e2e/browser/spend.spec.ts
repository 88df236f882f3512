import { CurfewWithClaude } from "../support/stand-in";
import { failures, prompt, recordingAgent, response } from "../support/transcripts";
import { check } from "./accessibility";
import { test as base, button, dialogOf, expect, openVerb, rowOf } from "./fixtures";

const test = base.extend({
  curfew: async ({ warmServer }, use) => {
    const curfew = await warmServer.serve(new CurfewWithClaude());
    await use(curfew);
    await curfew.close();
  },
});

const TASK = "Fix the <b>flaky</b> invoice test";

test("a looping agent is found by its tile, read, given a budget, frozen at it, and let go on", async ({
  page,
  curfew,
}) => {
  test.slow();
  const billing = await recordingAgent(curfew, "billing");
  (await recordingAgent(curfew, "docs")).write(prompt("Write the guide"), response("Done."));
  billing.write(prompt(TASK), failures(10));
  const row = rowOf(page, "billing");
  for (const text of [TASK, "Looping", "has failed the same way 10 times", "$0.18"])
    await expect(row).toContainText(text);
  await expect(rowOf(page, "docs")).toContainText("Write the guide");
  await page.getByRole("button", { name: "1 alert" }).click();
  await expect(rowOf(page, "docs")).toBeHidden();
  await expect(await openVerb(page, "Kill", "billing")).toContainText(
    /invoice test.*\$0\.18|\$0\.18.*invoice test/,
  );
  await page.keyboard.press("Escape");

  await row.getByRole("link", { name: "billing", exact: true }).click();
  await expect(page.getByRole("tabpanel")).toContainText(TASK);
  await expect(page.getByRole("tabpanel").getByText("npm test", { exact: true })).toHaveCount(1);
  await page.getByRole("tab", { name: "Terminal" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("? for shortcuts");
  await page.getByRole("tab", { name: "Conversation" }).click();
  await page.getByRole("button", { name: /^Set a budget/ }).click();
  await dialogOf(page).getByLabel("Budget").fill("5");
  await button(dialogOf(page), "Save").click();
  await expect(dialogOf(page)).toContainText("ambiguous");
  await dialogOf(page).getByLabel("Budget").fill("$0.20");
  await button(dialogOf(page), "Save").click();
  await expect(dialogOf(page)).toBeHidden();

  billing.write(failures(2));
  await expect(page.getByText(/^Over budget for .*, and frozen/)).toBeVisible();
  await check(page, "agent over budget");
  await button(page, "Raise the budget…").click();
  await button(dialogOf(page), "Raise it and go on").click();
  await expect.poll(() => curfew.agent(billing)).toMatchObject({ phase: "running", overBudget: null });

  await curfew.perform("force-kill", billing);
  await page.reload();
  await expect(page.getByRole("tabpanel")).toContainText(TASK);
});
