// The fleet and its dialogs say only what is so.
import fs from "node:fs";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, openVerb, rowOf, test } from "./fixtures";

test("a row under the pointer does not go back to old data when its agent leaves the list", async ({
  page,
  curfew,
}) => {
  const [agent] = [await curfew.spawn("doomed", SLEEPER), await curfew.spawn("other", SLEEPER)];
  await expect(rowOf(page, "other")).toBeVisible();
  await rowOf(page, "doomed").hover();
  await curfew.perform("force-kill", agent);
  await expect(rowOf(page, "doomed")).toContainText("Terminated");
  // As after the two minutes for which an ended agent is listed.
  await page.route(/endedWithin=/, (route) =>
    route.continue({
      url: route
        .request()
        .url()
        .replace(/&?endedWithin=\d+/, ""),
    }),
  );
  await curfew.spawn("newcomer", SLEEPER);
  await expect(rowOf(page, "doomed")).toHaveText("doomedOff the fleet");
  await page.mouse.move(0, 0);
  await expect(rowOf(page, "doomed")).toHaveCount(0);
});

test("the palette puts an exact match first, and offers Unpause all", async ({ page, curfew }) => {
  for (const name of ["job-10", "job-1", "install-deps"]) await curfew.spawn(name, SLEEPER);
  await expect(rowOf(page, "install-deps")).toBeVisible();
  await page.keyboard.press("Control+k");
  async function expectFirst(search: string, first: string | RegExp) {
    await page.getByRole("combobox").fill(search);
    await expect(page.getByRole("option", { selected: true })).toHaveText(first);
  }
  await expectFirst("kill job-1", "Kill job-1…");
  await expectFirst("job-1", /^job-1\D/);
  await expectFirst("pause all", "Pause all…");
  await curfew.api("/fleet/pause", {});
  await expectFirst("unpause all", "Unpause all…");
});

test("a verb goes only to the agents that it applies to, and Stop all and Unpause all say what becomes of each", async ({
  page,
  curfew,
}) => {
  const [asleep, held, dying] = [
    await curfew.spawn("asleep", SLEEPER),
    await curfew.spawn("held", SLEEPER),
    await curfew.spawn("dying", SLEEPER),
  ];
  await curfew.spawn("awake", SLEEPER);
  for (const agent of [asleep, held]) await curfew.perform("hibernate", agent);
  await curfew.perform("pause", held);
  await expect(rowOf(page, "held")).toContainText("on hold");
  await page.getByLabel("Select all").check();
  await button(page.getByRole("region", { name: "Selection" }), "Wake 1").click();
  await expect(dialogOf(page).getByRole("heading")).toHaveText(/^Wake asleep/);
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Stop all" }).click();
  await expect(dialogOf(page)).toContainText("asleep, held, which can then no longer be woken");
  await check(page, "Stop all with sleeping agents");
  await button(page, "Hibernate them instead").click();
  await expect(dialogOf(page).getByRole("heading")).toHaveText(/^Hibernate 2 agents/);
  await page.keyboard.press("Escape");

  for (const operation of (await curfew.api("/fleet/pause", {})).operations)
    await curfew.untilOperation(operation);
  for (const pid of pidsIn(dying.directory)) process.kill(pid, "SIGKILL");
  await until(async () => (await curfew.agent(dying)).phase === "exited");
  await page.getByRole("button", { name: "Unpause all" }).click();
  const fact = (name: string) => dialogOf(page).locator(`dt:text-is("${name}") + dd`);
  await expect(fact("Resumes")).toContainText("awake");
  await expect(fact("Resumes")).not.toContainText(/dying|asleep/);
  await check(page, "Unpause all with a dead agent");
});

test("when git is slow a preview shows the last known work with its age, and git's errors come in plain words", async ({
  page,
  curfew,
}) => {
  const slow = curfew.intercept("git", "sleep 20");
  await curfew.start();
  const agent = await curfew.spawn("tidy", SLEEPER, { cwd: curfew.repository() });
  await page.reload();
  await expect(rowOf(page, "tidy")).toContainText("clean");
  fs.writeFileSync(slow, "");
  const dialog = await openVerb(page, "Kill", "tidy");
  await expect(dialog).toContainText(/The work of 1 agent is shown as it was up to .* ago/);
  await expect(dialog).not.toContainText(/could not be checked|Unfinished/);
  await check(page, "a preview while git is slow");
  fs.rmSync(slow);
  fs.writeFileSync(`${agent.directory}/.git/index`, "broken");
  await expect(dialog).toContainText("the repository's index is damaged");
  await expect(dialog).not.toContainText("fatal");
});
