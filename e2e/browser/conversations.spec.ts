import fs from "node:fs";
import { pidsIn } from "../support/processes";
import { sh } from "../support/programs";
import { button, confirm, dialogOf, expect, openVerb, rowOf, test } from "./fixtures";

test("a demo agent goes through all eight steps, and a new agent takes over from its handoff", async ({
  page,
}) => {
  await button(page, "Try the demo fleet").click();
  await expect(rowOf(page, "merge-queue")).toContainText("Working", { timeout: 60_000 });
  await expect(await openVerb(page, "Kill", "flaky-e2e")).toContainText("the agent is asked to commit first");
  await button(dialogOf(page), "Kill").click();
  await expect(dialogOf(page).getByRole("img", { name: "succeeded" })).toHaveCount(8, { timeout: 60_000 });
  await expect(dialogOf(page).getByRole("region", { name: "Receipt" })).toContainText(
    "Work in progress on checkout.spec.ts",
  );
  await button(dialogOf(page), "Close").click();

  await page.getByRole("link", { name: "flaky-e2e" }).click();
  await expect(page.getByRole("region", { name: "Rescue" })).toContainText("Handoff from a demo agent");
  await button(page, "Start a new agent here").click();
  await expect(page.getByRole("list", { name: "Sent" })).toContainText(/Delivered.*taking over/);
});

test("wake says that it resumes, and when the transcript has gone it offers a fresh start and nothing else", async ({
  page,
  curfew,
}) => {
  await button(page, "Try the demo fleet").click();
  await expect(rowOf(page, "merge-queue")).toContainText("Working", { timeout: 60_000 });
  await expect(await openVerb(page, "Hibernate", "docs-refresh")).toContainText(
    "resumes the same conversation",
  );
  await confirm(page, "Hibernate", "Hibernated");
  const { directory, conversationId } = (await curfew.cli("status", "docs-refresh")).agent;
  const dialog = await openVerb(page, "Wake", "docs-refresh");
  await expect(dialog).toContainText(`resumes conversation ${conversationId}`);
  fs.rmSync(`${directory}/.git/demo-${conversationId}.txt`);
  await expect(dialog).toContainText("is missing");
  await expect(button(dialog, "Wake")).toBeDisabled();
  await dialog.getByLabel("Start a new conversation instead").check();
  await confirm(page, "Wake", "Woken");
});

test("an agent that exited shows its leftovers with a way to end them, and its work can be branched or downloaded", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository({ dirty: true });
  fs.writeFileSync(`${cwd}/.env`, "KEY=hush\n");
  await curfew.spawn("litterer", sh("setsid sleep 180 >/dev/null 2>&1 & sleep 0.5"), { cwd });
  await expect(rowOf(page, "litterer")).toContainText("Exited, 1 left");
  await page.getByRole("link", { name: "litterer" }).click();
  await button(page, "End them…").click();
  await confirm(page, "Kill", "Killed");
  expect(pidsIn(cwd)).toEqual([]);

  await expect(page.getByText("Its contents are not shown")).toBeVisible();
  await expect(page.getByText("Do not push this snapshot").first()).toBeVisible();
  await expect(page.getByText("KEY=hush")).toHaveCount(0);
  await button(page, "Make a branch").click();
  await expect(page.getByText("It is now branch")).toBeVisible();
  expect(curfew.git(cwd, "show", "rescue/litterer:new.txt")).toBe("new");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download the patch" }).click(),
  ]);
  expect(fs.readFileSync(await download.path(), "utf8")).toContain("+changed");
});
