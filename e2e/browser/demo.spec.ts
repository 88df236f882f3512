import fs from "node:fs";
import { check } from "./accessibility";
import { button, confirm, dialogOf, expect, openVerb, rowOf, section, test } from "./fixtures";

// One test with steps, because starting the demo fleet costs more than any of them.
test("the demo fleet shows what Curfew does", async ({ page, curfew }) => {
  test.slow();
  await test.step("the empty screen starts it", async () => {
    await button(page, "Try the demo fleet").click();
    await expect(rowOf(page, "merge-queue")).toContainText("Working", { timeout: 60_000 });
    await expect(rowOf(page, "search-index")).toContainText("Over budget", { timeout: 60_000 });
    await expect(rowOf(page, "upgrade-react")).toContainText("Needs you");
    await expect(rowOf(page, "upgrade-react").getByText("demo", { exact: true })).toHaveCount(1);
  });

  await test.step("its History is marked as demo", async () => {
    await section(page, "History").click();
    const row = page
      .getByRole("table", { name: "Stops and pauses" })
      .getByRole("row")
      .filter({ hasText: "rename-tables" });
    await expect(row.getByText("demo", { exact: true })).toBeVisible();
    await expect(row).toContainText(/Give the order tables plural names.*\$\d/);
    await check(page, "demo History");
    await section(page, "Spend").click();
    await expect(page.getByRole("heading", { name: "Spend" })).toBeVisible();
    await expect(rowOf(page, "flaky-e2e")).toContainText("$");
    await check(page, "demo Spend");
    await section(page, "Fleet").click();
  });

  await test.step("wake says that it resumes, and when the transcript has gone it offers a fresh start and nothing else", async () => {
    await expect(await openVerb(page, "Hibernate", "docs-refresh")).toContainText("resumes conversation");
    await confirm(page, "Hibernate", "Hibernated");
    const { directory, conversationId } = (await curfew.cli("status", "docs-refresh")).agent;
    const dialog = await openVerb(page, "Wake", "docs-refresh");
    await expect(dialog).toContainText(`resumes conversation ${conversationId}`);
    fs.rmSync(`${directory}/.git/demo-${conversationId}.jsonl`);
    await expect(dialog).toContainText("is missing");
    await expect(button(dialog, "Wake")).toBeDisabled();
    await dialog.getByLabel("Start a new conversation instead").check();
    await confirm(page, "Wake", "Woken");
  });

  await test.step("an agent goes through all eight steps, and a new agent takes over from its handoff", async () => {
    await expect(await openVerb(page, "Kill", "flaky-e2e")).toContainText("Ask it to commit first");
    await button(dialogOf(page), "Kill").click();
    await expect(dialogOf(page).getByRole("img", { name: "succeeded" })).toHaveCount(8, { timeout: 120_000 });
    await expect(dialogOf(page).getByRole("region", { name: "Receipt" })).toContainText(
      "Work in progress on checkout.spec.ts",
    );
    await button(dialogOf(page), "Close").click();

    await page.getByRole("link", { name: "flaky-e2e" }).click();
    await expect(page.getByRole("region", { name: "Rescue" })).toContainText("Handoff from a demo agent");
    await button(page, "Start a new agent here").click();
    await expect(page.getByRole("list", { name: "Sent" })).toContainText(/Delivered.*taking over/);
  });
});
