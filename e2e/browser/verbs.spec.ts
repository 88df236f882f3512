import fs from "node:fs";
import os from "node:os";
import { holdsStill, pidsIn, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER, STUBBORN } from "../support/programs";
import { button, confirm, dialogOf, expect, openVerb, rowOf, test } from "./fixtures";

const LINE = `sh -c '${COUNTER[2]}'`;

const ORIGINS = {
  "spawned in the browser": async (page, curfew, name) => {
    const directory = curfew.directory();
    await button(page, "New agent").click();
    await dialogOf(page).getByLabel("Name").fill(name);
    await dialogOf(page).getByLabel("Command").fill(LINE);
    await dialogOf(page).getByLabel("Directory").fill(directory);
    await button(page, "Start agent").click();
    return directory;
  },
  "started by hand in tmux and adopted": async (page, curfew, name) => {
    const directory = await curfew.shellSession(name, LINE);
    await untilCounting(directory);
    await page.mouse.move(0, 0);
    await button(page, `Adopt ${name}`).click();
    return directory;
  },
};

const programsIn = (directory) =>
  pidsIn(directory).map((pid) => fs.readFileSync(`/proc/${pid}/comm`, "utf8").trim());

for (const [origin, start] of Object.entries(ORIGINS)) {
  // The shell that a person typed the command into is theirs.
  const left = origin.endsWith("adopted") ? ["bash"] : [];
  test(`all four actions work on an agent ${origin}, live, and are in History`, async ({ page, curfew }) => {
    await page.evaluate(() => Object.assign(window, { neverReloaded: true }));
    const directory = await start(page, curfew, "alpha");
    const row = rowOf(page, "alpha");
    await expect(row).toContainText("Working");

    await expect(button(await openVerb(page, "Pause", "alpha"), "Cancel")).toBeFocused();
    await expect(
      dialogOf(page)
        .getByRole("term")
        .filter({ hasText: /^(Freezes|Stops)$/ }),
    ).toBeVisible();
    await confirm(page, "Pause", "Paused", "wrong branch");
    await expect(row).toContainText("Paused");
    expect(await holdsStill(directory)).toBe(true);
    await openVerb(page, "Unpause", "alpha");
    await confirm(page, "Unpause", "Unpaused");
    await untilCounting(directory);

    await expect(await openVerb(page, "Hibernate", "alpha")).toContainText(/Frees\d+ [kM]B of memory/);
    await confirm(page, "Hibernate", "Hibernated", "until Monday");
    await expect(row).toContainText("Hibernated");
    expect(programsIn(directory)).toEqual(left);
    await openVerb(page, "Wake", "alpha");
    await confirm(page, "Wake", "Woken");
    await untilCounting(directory);

    const graceful = await start(page, curfew, "beta");
    await expect(await openVerb(page, "Kill", "beta")).toContainText(/\d processes/);
    await confirm(page, "Kill", "Killed", "task done");
    await expect(rowOf(page, "beta")).toContainText("Terminated");
    expect(programsIn(graceful)).toEqual(left);

    const forced = await start(page, curfew, "gamma");
    const dialog = await openVerb(page, "Force kill", "gamma");
    await expect(button(dialog, "Kill gracefully instead")).toBeVisible();
    await dialog.getByLabel("Reason").fill("runaway");
    await dialog.getByLabel("to confirm").fill("gamm");
    await expect(button(dialog, "Force kill")).toBeDisabled();
    await dialog.getByLabel("to confirm").fill("gamma");
    await confirm(page, "Force kill", "Force killed", "runaway");
    await expect(rowOf(page, "gamma")).toContainText("Terminated");
    expect(programsIn(forced)).toEqual(left);
    await untilCounting(directory);

    await page.getByRole("link", { name: "History", exact: true }).click();
    const who = os.userInfo().username;
    for (const [name, verb, reason] of [
      ["alpha", "Pause", "wrong branch"],
      ["alpha", "Hibernate", "until Monday"],
      ["beta", "Kill", "task done"],
      ["gamma", "Force kill", "runaway"],
    ]) {
      const cells = rowOf(page, name).filter({ hasText: reason }).getByRole("cell");
      await expect(cells).toContainText([
        name,
        verb,
        "Succeeded",
        `${who} web`,
        `${who} (sole operator)`,
        reason,
      ]);
    }
    await rowOf(page, "gamma").getByRole("cell", { name: "Succeeded" }).click();
    await expect(page.getByRole("list", { name: "Ended" })).toContainText("SIGKILL");
    expect(await page.evaluate(() => "neverReloaded" in window)).toBe(true);
  });
}

test("the dialog lists modified and untracked files, the kill blocks on them, and they stay on disk", async ({
  page,
  curfew,
}) => {
  const agent = await curfew.spawn("dirty", COUNTER, { cwd: curfew.repository({ dirty: true }) });
  await expect(rowOf(page, "dirty")).toContainText("2 uncommitted");
  const dialog = await openVerb(page, "Kill", "dirty");
  await expect(dialog.getByRole("list", { name: "Uncommitted files" }).getByRole("listitem")).toHaveText([
    "modifiedtracked.txt",
    "untrackednew.txt",
  ]);
  await expect(dialog.getByLabel("Leave the files as they are")).not.toBeChecked();
  await button(dialog, "Kill").click();
  await expect(button(dialog, "Cancel the kill")).toBeVisible();
  await untilCounting(agent.directory);

  await button(dialog, "Continue with a rescue snapshot").click();
  await expect(dialog.getByRole("region", { name: "Receipt" })).toContainText("refs/curfew/rescue/");
  expect(pidsIn(agent.directory)).toEqual([]);
  expect(
    ["tracked.txt", "new.txt"].map((file) => fs.readFileSync(`${agent.directory}/${file}`, "utf8")),
  ).toEqual(["changed\n", "new\n"]);
});

test("only the agent named in a dialog is affected when the list reorders behind it", async ({
  page,
  curfew,
}) => {
  const agents = [await curfew.spawn("m-target", SLEEPER), await curfew.spawn("z-last", SLEEPER)];
  await button(page, "Agent").click();
  await openVerb(page, "Kill", "m-target");
  agents.push(await curfew.spawn("a-newcomer", SLEEPER));
  await expect(page.locator("tbody th a")).toHaveText(["a-newcomer", "m-target", "z-last"]);
  await confirm(page, "Kill", "Killed");
  expect(agents.map(({ directory }) => pidsIn(directory).length)).toEqual([0, 1, 1]);
});

test("a namesake that replaces the agent while its dialog is open is not hit", async ({ page, curfew }) => {
  const original = await curfew.spawn("worker", SLEEPER);
  await openVerb(page, "Kill", "worker");
  await curfew.perform("force-kill", original);
  const namesake = await curfew.spawn("worker", COUNTER);
  await confirm(page, "Kill", "Killed");
  await untilCounting(namesake.directory);
  expect((await curfew.agent(namesake)).phase).toBe("running");
});

test("a kill goes on when its tab is closed", async ({ page, curfew }) => {
  const agent = await curfew.spawn("stubborn", STUBBORN);
  await button(await openVerb(page, "Kill", "stubborn"), "Kill").click();
  await expect(page.getByRole("list", { name: "Steps" })).toBeVisible();
  await page.close();
  await expect.poll(async () => (await curfew.events(agent)).at(-1).type).toBe("operation.succeeded");
  expect(pidsIn(agent.directory)).toEqual([]);
});

test("an unavailable verb says why, and errors show inside the dialog", async ({ page, curfew }) => {
  const agent = await curfew.spawn("gated", SLEEPER);
  await curfew.perform("hibernate", agent);
  await curfew.perform("pause", agent);
  const dialog = await openVerb(page, "Wake", "gated");
  await expect(dialog).toContainText("Unpause it first.");
  await expect(button(dialog, "Wake")).toBeDisabled();
  await page.keyboard.press("Escape");

  await ORIGINS["spawned in the browser"](page, curfew, "gated");
  await expect(dialog.getByRole("alert")).toContainText("already exists");
  await expect(dialog.getByLabel("Command")).toHaveValue(LINE);
});

test.describe("at phone width", () => {
  test.use({ viewport: { width: 375, height: 700 } });

  test("a kill works, and no screen scrolls sideways", async ({ page, curfew }) => {
    const name = "a-rather-long-name-".repeat(6);
    const agent = await curfew.spawn(name, COUNTER);
    await openVerb(page, "Kill", name);
    await confirm(page, "Kill", "Killed");
    const { operationId } = (await curfew.events(agent)).at(-1);
    for (const path of [
      "/",
      "/history",
      "/history?tab=log",
      `/agents/${agent.id}`,
      `/operations/${operationId}`,
    ]) {
      await page.goto(curfew.url + path);
      await expect(page.getByText(name).filter({ visible: true }).first()).toBeVisible();
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(375);
    }
  });
});
