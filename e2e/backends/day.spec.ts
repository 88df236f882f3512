// "It found all my agents, paused the one that was burning money, put the rest to sleep at seven, and had them back in
// my windows at eight." With the real Claude Code and Codex, as a user with no rights and no cgroup.
import fs from "node:fs";
import {
  test as base,
  button,
  confirm,
  dialogOf,
  expect,
  openVerb,
  rowOf,
  section,
} from "../browser/fixtures";
import { pidsIn } from "../support/processes";
import { CAST, Workday } from "./workday";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  curfew: async ({}, use) => {
    const curfew = new Workday({ grace: "10s" });
    await curfew.start();
    await use(curfew);
    await curfew.close();
  },
});

const DESK = { width: 1440, height: 800 };
const PHONE = { width: 390, height: 720 };
const PATIENT = { timeout: 180_000 };
const NAMES = Object.keys(CAST).sort();
const THE_REST = NAMES.filter((name) => name !== "billing");

const commandOf = (pid: number) => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");

test.use({ timezoneId: "UTC", viewport: DESK });

/** The first whole minute that is at least ten seconds away. */
const nextMinute = () => new Date(Date.now() + 70_000).toISOString().slice(11, 16);

test("a dozen agents are found, the runaway is paused, the rest sleep and return, and all survive a reboot", async ({
  page,
  curfew,
}, { outputDir }) => {
  test.setTimeout(900_000);
  const fleet = async () => (await curfew.api("/agents")).agents.filter(({ endedAt }) => !endedAt);
  const namesOf = async (isThere) =>
    (await fleet())
      .filter(isThere)
      .map(({ name }) => name)
      .sort();
  const untilThese = (names: string[], isThere) =>
    expect.poll(() => namesOf(isThere), PATIENT).toEqual(names);
  const isIn =
    (wanted: string) =>
    ({ phase, operationId }) =>
      phase === wanted && !operationId;
  const conversations = async () =>
    Object.fromEntries(
      (await fleet()).map(({ name, conversationId }) => [name, name === "lint" || conversationId]),
    );
  const panes = () => curfew.tmux("list-panes", "-a", "-F", "#D #W #{pane_pid}");

  /** The manual's pictures are among these. */
  async function shoot(name: string) {
    await page.mouse.move(0, 0);
    await expect(page.getByText(/^Loading/)).toHaveCount(0);
    await page.waitForTimeout(1500);
    await page.screenshot({ path: `${outputDir}/${name}.png` });
  }

  async function expectEachToRemember(names: string[], word: string) {
    for (const name of names) await curfew.api("/messages", { target: name, text: `SAY:${word}` });
    for (const name of names)
      await expect.poll(() => curfew.shown(name), PATIENT).toContain(`MOCK-${word} seen=${name},`);
  }

  async function expectCallsFrom(...names: string[]) {
    const before = names.map((name) => curfew.callsOf(name));
    for (const [index, name] of names.entries())
      await expect
        .poll(() => curfew.callsOf(name), { ...PATIENT, message: name })
        .toBeGreaterThan(before[index]);
  }

  await test.step("it finds all the agents, and the runaway comes first", async () => {
    await curfew.boot();
    for (const name of Object.keys(CAST)) await curfew.openWindow(name);
    await expect(page.getByRole("heading", { name: "12 agents found" })).toBeVisible(PATIENT);
    await shoot("found");
    await button(page, "Watch them all, and new ones too").click();
    await untilThese(NAMES, ({ name, task }) => task === CAST[name]?.[1]);
    // The pointer has not moved, and is now over the table.
    await expect(page.getByRole("row").nth(1)).toContainText(/billing.*Looping/s, PATIENT);
    await expect(rowOf(page, "search")).toContainText("Rate-limited", PATIENT);
    await expect(rowOf(page, "auth")).toContainText("Needs you", PATIENT);
    await page.waitForTimeout(5000);
    await shoot("fleet");
  });

  await test.step("the runaway is paused", async () => {
    await rowOf(page, "billing").getByRole("link", { name: "billing", exact: true }).click();
    await expect(page.getByText("has failed the same way")).toBeVisible();
    await shoot("runaway");
    await section(page, "Fleet").click();
    await expect(await openVerb(page, "Pause", "billing")).toContainText("Unpause starts it again");
    await shoot("pause");
    await confirm(page, "Pause", "Paused", "It is looping");
  });

  await test.step("a question is answered on a phone", async () => {
    await page.setViewportSize(PHONE);
    await shoot("phone");
    await button(page, "Answer Yes to auth").click();
    await expect.poll(() => fs.existsSync(`${curfew.treeOf("auth")}/ran.txt`), PATIENT).toBe(true);
    await page.setViewportSize(DESK);
  });
  const runawayCalls = curfew.callsOf("billing");
  const [panesByDay, conversationsByDay] = [panes(), await conversations()];
  expect(Object.values(conversationsByDay)).not.toContain(null);

  await test.step("a curfew is set, and names the loop that it could not bring back", async () => {
    const refusal = async () => (await curfew.run(["hibernate", "lint", "--dry-run", "--json"])).stdout;
    await expect.poll(refusal, PATIENT).toContain("It is a loop in a shell");
    await expectCallsFrom("lint");
    await page.goto(`${curfew.url}/settings/schedules`);
    await button(page, "New schedule").click();
    await shoot("schedule");
    for (const day of ["Sat", "Sun"]) await dialogOf(page).getByLabel(day, { exact: true }).check();
    // Far enough away that no real evening comes in between.
    const isNearEight = Math.abs(new Date().getUTCHours() - 7) <= 2;
    const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
    await dialogOf(page).getByLabel("Stop at").fill(inHours(2));
    await dialogOf(page)
      .getByLabel("Bring back at")
      .fill(isNearEight ? inHours(10) : "08:00");
    await button(dialogOf(page), "Save").click();
    await expect(dialogOf(page)).toContainText("lint will run on");
    await shoot("schedule-warning");
    await page.goto(curfew.url);
    await expect(await openVerb(page, "Hibernate", "emails")).toContainText(
      "background server that it shares",
    );
    await shoot("hibernate");
    await button(dialogOf(page), "Cancel").click();
    await openVerb(page, "Kill", "lint");
    await shoot("kill");
    await confirm(page, "Kill", "Killed");
    expect(pidsIn(curfew.treeOf("lint"))).toHaveLength(1);
    curfew.restartLoopFromScript();
    await untilThese(NAMES, ({ name, task }) => task === CAST[name]?.[1]);
    expect((await curfew.api("/fleet")).nextCurfew.unstoppable).toEqual([]);
  });

  await test.step("the rest sleep in their windows", async () => {
    expect((await curfew.cli("schedules", "change", "evening", "--stop", nextMinute())).status).toBe(0);
    await expect(page.getByRole("region", { name: "Curfew is near" })).toBeVisible();
    await shoot("near");
    await untilThese(THE_REST, isIn("hibernated"));
    await expect(rowOf(page, "docs")).toContainText(/Back at \d\d:\d\d/);
    await expect(rowOf(page, "billing")).not.toContainText("Back at");
    await shoot("asleep");
    // What is left is on a receipt: each window's shell, and the server that Codex's sessions share.
    const receipts = (await curfew.api("/operations?limit=1000")).operations.map(({ receipt }) => receipt);
    const spared = receipts.flatMap((receipt) => receipt.spared.map(({ pid }) => pid));
    const left = NAMES.flatMap((name) => pidsIn(curfew.treeOf(name))).filter((pid) => !spared.includes(pid));
    expect(left.map(commandOf).filter((command) => !command.includes("codex\0app-server"))).toEqual([]);
    expect(receipts.filter(({ usedSharedServer }) => usedSharedServer)).toHaveLength(4);
    for (const name of THE_REST) expect(curfew.shown(name)).toContain("is asleep");
  });

  await test.step("they are back in the same panes, and those at work carry on", async () => {
    expect((await curfew.cli("schedules", "change", "evening", "--wake", nextMinute())).status).toBe(0);
    await untilThese(THE_REST, isIn("running"));
    await expectCallsFrom("checkout", "importer", "lint");
    await shoot("morning");
    expect([panes(), await conversations()]).toEqual([panesByDay, conversationsByDay]);
    for (const name of ["docs", "emails"]) {
      expect(curfew.shown(name)).toContain(CAST[name][1]);
      await expect(rowOf(page, name)).toContainText(CAST[name][3]);
    }
  });

  await test.step("after a reboot, one click brings them back", async () => {
    await curfew.stop("SIGKILL");
    await curfew.cutPower();
    await curfew.boot();
    await curfew.start();
    await page.reload();
    const banner = page.getByLabel("Interrupted agents");
    await expect(banner).toContainText("11 agents were running before the restart", PATIENT);
    await shoot("interrupted");
    await button(banner, "Restore").click();
    await untilThese(THE_REST, isIn("running"));
    await button(dialogOf(page), "Close").click();
    await shoot("restored");
    expect(await conversations()).toEqual(conversationsByDay);
    await expectEachToRemember(["schema", "styles", "images", "reports"], "rebooted");
    await expectCallsFrom("lint");
  });

  await test.step("the runaway spent nothing meanwhile, no work is lost, and it is all on record", async () => {
    expect(curfew.callsOf("billing")).toBe(runawayCalls);
    for (const name of ["billing", "checkout", "docs"])
      expect(fs.readFileSync(`${curfew.treeOf(name)}/draft.txt`, "utf8")).toBe(name);
    const { operations } = await curfew.api("/operations?limit=1000");
    expect(operations.filter(({ status }) => status !== "succeeded")).toEqual([]);
    expect((await curfew.api("/log/verify", {})).integrity.ok).toBe(true);
    for (const name of ["Spend", "Approvals", "History"]) {
      await section(page, name).click();
      await shoot(name.toLowerCase());
    }
    await expect(page.getByRole("row").filter({ hasText: "It is looping" })).toContainText("billing");
  });
});
