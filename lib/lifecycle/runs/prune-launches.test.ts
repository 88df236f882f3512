import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "@/db/open";
import { agents } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { resolveHome } from "@/lib/config/home";
import { saveLaunch } from "./launch-file";
import { pruneLaunches } from "./prune-launches";

const DAY = 86_400_000;

test("an ended agent's environment goes when its time is up, which for one that exited starts no earlier than the upgrade", async () => {
  const box = new Sandbox();
  const home = resolveHome({ CURFEW_HOME: box.home });
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, home.database, { recursive: true });
  const { db, close } = await openDatabase({ directory: home.database, packageRoot: ROOT });
  onTestFinished(() => close().then(() => box.close()));
  const upgrade = Date.now();
  const day = (n: number) => new Date(upgrade + n * DAY);
  for (const [id, phase, endedAt] of [
    ["killed-before", "terminated", day(-30)],
    ["exited-before", "exited", day(-30)],
    ["exited-after", "exited", day(3)],
    ["kept-on-fleet", "exited", null],
    ["hibernated", "hibernated", null],
  ]) {
    const place = {
      workspace: "w",
      kind: "developer",
      backend: "process",
      harness: "generic",
      directory: "/",
    };
    const run = { command: [], runId: id, runStartedAt: day(-40), createdAt: day(-40) };
    await db.insert(agents).values({ id, name: id, phase, endedAt, ...place, ...run });
    saveLaunch(home, id, { env: {} });
  }
  onTestFinished(() => void vi.useRealTimers());
  const keptOn = async (n: number) => {
    vi.setSystemTime(day(n));
    await pruneLaunches({ db, home, config: { limits: { keepLaunch: 7 * DAY } }, forgotten: new Map() });
    return fs.readdirSync(home.launches).map((file) => file.replace(".json", ""));
  };
  expect(await keptOn(0)).toEqual(["exited-after", "exited-before", "hibernated", "kept-on-fleet"]);
  expect(await keptOn(8)).toEqual(["exited-after", "hibernated", "kept-on-fleet"]);
  expect(await keptOn(11)).toEqual(["hibernated", "kept-on-fleet"]);
});
