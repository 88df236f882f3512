import { expect, onTestFinished, test } from "vitest";
import { BIN } from "../support/curfew";
import { firstReleaseBin } from "../support/first-release";
import { newDatabase, replicaOn } from "../support/postgres";
import { pidsIn } from "../support/processes";
import { sh } from "../support/programs";
import { startTestbed } from "../support/testbeds";
import { OBEYING, succeed } from "./first-release-home";

test("half way through an upgrade, each replica shows and stops the agents of the other version", async () => {
  const oldBin = await firstReleaseBin();
  const bed = await startTestbed("postgres");
  const url = await newDatabase(bed);
  const [upgraded, old] = ["one", "two"].map((machine) => replicaOn(url, machine));
  onTestFinished(async () => {
    await old.stop();
    await upgraded.close();
    await old.close();
    await bed.down();
  });
  const agents = [];
  for (const replica of [old, upgraded]) {
    await Object.assign(replica, { bin: oldBin }).start();
    await replica.session("by-hand", ["sleep", "600"]);
    agents.push(
      await replica.spawn(`agent-${agents.length}`, sh(OBEYING), {
        cwd: replica.repository({ dirty: true }),
      }),
    );
  }
  await upgraded.stop();
  await Object.assign(upgraded, { bin: BIN }).start();

  for (const [replica, agent] of [
    [upgraded, agents[0]],
    [old, agents[1]],
  ]) {
    const read = async (...routes: string[]) => {
      for (const route of routes) expect.soft((await replica.api(route)).error, route).toBeUndefined();
    };
    await replica.untilPrinted(agent, "ready");
    await read("/agents", "/adoptable", "/backends", "/fleet/impact?verb=kill");
    await read("/policies/preview?workspace=default&policy=idle&limit=1s");
    await read(`/agents/${agent.id}/processes`, `/agents/${agent.id}/work`);
    const { impact } = await replica.cli("kill", agent.id, "--dry-run");
    expect(impact.agents).toMatchObject([{ unreachable: false, risk: expect.stringContaining("new.txt") }]);
    for (const verb of ["pause", "unpause", "hibernate", "wake"]) await succeed(replica, verb, agent);
    await succeed(replica, "kill", agent, { allowDirty: true });
    expect(pidsIn(agent.directory)).toEqual([]);
    await read(`/agents/${agent.id}/rescue`);
  }
  for (const replica of [old, upgraded]) expect((await replica.cli("log", "verify")).integrity.ok).toBe(true);
});
