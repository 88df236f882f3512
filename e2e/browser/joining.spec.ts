import { pidsIn } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, rowOf, section, test } from "./fixtures";

test.describe.configure({ timeout: 300_000 });

function openWindows(curfew, names: string[]) {
  const codex = curfew.program("codex", "sleep 280; :");
  const repository = curfew.repository();
  curfew.tmux("new-session", "-d", "-s", "work", "-c", curfew.work, "bash", "--norc");
  return names.map((name) => {
    const tree = `${curfew.work}/${name}`;
    curfew.git(repository, "worktree", "add", "-b", `fix/${name}`, tree);
    curfew.tmux("new-window", "-d", "-t", "work:", "-n", name, "-c", tree, codex, "exec");
    return tree;
  });
}

test("found agents are watched with one click, grouped by repository, renamed, and taken off", async ({
  page,
  curfew,
}) => {
  const [, billing] = openWindows(curfew, ["auth", "billing"]);
  await expect(page.getByRole("heading", { name: "2 agents found" })).toBeVisible();
  await check(page, "agents found");
  await button(page, "Watch them all, and new ones too").click();
  await expect(rowOf(page, "billing")).toContainText("d1 · fix/billing");
  await expect(rowOf(page, "auth")).toBeVisible();
  await page.getByLabel("Grouping").selectOption("repository");
  await expect(page.getByRole("rowheader", { name: "d1 2 agents" })).toBeVisible();
  await page.setViewportSize({ width: 390, height: 800 });
  await expect(rowOf(page, "auth").getByRole("rowheader").getByText("d1 · fix/auth")).toBeVisible();
  await check(page, "repository on a phone");
  await page.setViewportSize({ width: 1440, height: 900 });

  await page.getByRole("link", { name: "billing", exact: true }).click();
  await button(page, "Rename").click();
  await dialogOf(page).getByLabel("Name").fill("invoices");
  await button(dialogOf(page), "Rename").click();
  await expect(page.getByRole("heading", { name: "invoices" })).toBeVisible();
  await check(page, "adopted agent");
  await button(page, "Take off the fleet…").click();
  await button(dialogOf(page), "Take it off").click();
  await expect(page.getByText("It was taken off the fleet, and left running.")).toBeVisible();
  await expect(page.getByText("It may still run.")).toBeVisible();
  await check(page, "dismissed agent");
  expect(pidsIn(billing)).toHaveLength(2);

  await section(page, "Settings").click();
  await page.getByRole("link", { name: "Finding agents" }).click();
  await button(page, "Change the folders").click();
  await dialogOf(page).getByLabel("Folders").fill(`${curfew.work}\n`);
  await button(dialogOf(page), "Save").click();
  await page.getByLabel("Agents join the fleet by themselves").click();
  await expect
    .poll(() => curfew.api("/adoption-settings"))
    .toMatchObject({ auto: false, folders: [curfew.work] });
});

test("Pause all names the agents outside the fleet before and after, and can include them", async ({
  page,
  curfew,
}) => {
  await curfew.spawn("known", SLEEPER);
  openWindows(curfew, ["auth", "billing"]);
  await expect(button(page, "2 agents found")).toBeVisible();
  await check(page, "found beside a fleet");
  await button(page, "Pause all").click();
  const dialog = dialogOf(page);
  await expect(dialog).toContainText("2 agents are not on the fleet, and would keep running");
  await check(page, "Pause all with agents outside");
  await button(dialog, "Pause all").click();
  await expect(dialog).toContainText("2 agents were not on the fleet, and kept running");
  await check(page, "Pause all result");

  const batchPage = await page.context().newPage();
  await batchPage.goto(`${curfew.url}/batches/${(await curfew.api("/fleet")).gate.batchId}`);
  await expect(batchPage.getByText("2 agents were not on the fleet, and kept running")).toBeVisible();
  await expect(button(batchPage, "2 agents outside it still run.")).toBeVisible();
  await check(batchPage, "batch with agents outside");

  await button(dialog, "Adopt and pause them too").click();
  await expect(dialog).toContainText("3 of 3 finished");
  await expect(batchPage.getByText("kept running")).toBeHidden();
  expect((await curfew.api("/agents")).agents.map(({ phase }) => phase)).toEqual([
    "paused",
    "paused",
    "paused",
  ]);
});

test("a banner restores interrupted agents, and a row that has ended can be selected for Wake", async ({
  page,
  curfew,
  warmServer,
}) => {
  for (const name of ["auth", "billing"]) await curfew.spawn(name, SLEEPER);
  await curfew.stop();
  await curfew.cutPower();
  await warmServer.serve(curfew);
  await page.reload();
  const banner = page.getByLabel("Interrupted agents");
  await expect(banner).toContainText("2 agents were running before the restart");
  await check(page, "interrupted");
  await button(banner, "Restore").click();
  await expect(dialogOf(page)).toContainText("2 of 2 finished");
  const { operations } = await curfew.api("/operations");
  expect(operations.map(({ options }) => options.continue)).toEqual([true, true]);
  await button(dialogOf(page), "Close").click();
  await expect(banner).toBeHidden();

  const once = await curfew.spawn("once", ["sh", "-c", "[ -e ran ] && exec sleep 280; touch ran"]);
  await expect(rowOf(page, "once")).toContainText("Exited");
  await page.getByLabel("Select all").check();
  await button(page.getByLabel("Selection"), "Wake 1").click();
  await button(dialogOf(page), "Wake").click();
  await expect.poll(() => curfew.phases([once])).toEqual(["running"]);
});
