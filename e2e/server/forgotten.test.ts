import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, FAMILY, SLEEPER } from "../support/programs";

const curfew = new Curfew();
afterAll(() => curfew.close());

test("agents that were started or woken since a restored backup are offered again, as they were", async () => {
  await startInProcess(curfew);
  const woken = await curfew.spawn("woken", SLEEPER);
  await curfew.perform("hibernate", woken);
  await curfew.cli("backup", `${curfew.root}/backup`);
  await curfew.perform("wake", woken);
  const parent = await curfew.spawn("parent", FAMILY, { protected: true, issue: "ABC-1" });
  const child = await curfew.spawn("child", COUNTER, { parent: parent.id, backend: "process" });
  const dead = await curfew.spawn("dead", SLEEPER);
  await curfew.perform("pause", child);
  await curfew.stop();
  signal(await until(() => pidsIn(dead.directory)[0]), "SIGKILL");
  await until(() => pidsIn(dead.directory).length === 0);
  fs.rmSync(`${curfew.home}/database`, { recursive: true });
  await curfew.cli("restore", `${curfew.root}/backup`);
  await startInProcess(curfew);

  const offered = async () => (await curfew.cli("adopt")).sessions.map(({ name }) => name).sort();
  await expect.poll(offered).toEqual(["child", "parent", "woken"]);
  expect(fs.existsSync(`${curfew.home}/launches/${dead.id}.json`)).toBe(false);
  const omar = await curfew.person("omar", "operator");
  expect((await omar.cli("adopt", "--all")).status).toBe(0);
  expect(await Promise.all([woken, parent, child].map((agent) => curfew.agent(agent)))).toMatchObject([
    { phase: "running", owner: woken.owner },
    { phase: "running", protected: true, issue: "ABC-1", owner: parent.owner },
    { phase: "paused", parentId: parent.id, owner: child.owner },
  ]);
  expect(await offered()).toEqual([]);

  await curfew.perform("unpause", child);
  await untilCounting(child.directory);
  for (const verb of ["hibernate", "wake"])
    expect((await curfew.perform(verb, woken)).status).toBe("succeeded");
  for (const agent of [woken, child, parent]) await curfew.perform("force-kill", agent);
  expect([pidsIn(curfew.work), await offered()]).toEqual([[], []]);
});
