import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Chaos, ERRANDS, VERBS } from "../chaos/chaos";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until } from "../support/processes";
import { checkPromises, spawnSubject, untilQuiet } from "../support/promises";

test("the four promises hold through a short run of crashes", { timeout: 180_000 }, async () => {
  const chaos = new Chaos();
  onTestFinished(() => chaos.curfew.close());
  await chaos.start();
  for (const [verb, moment] of [
    ["force-kill", 4],
    ["wake", 6],
  ])
    expect(await chaos.crashAt(verb, moment)).toBe(true);
  for (const errand of Object.keys(ERRANDS)) expect(await chaos.crashDuring(errand, 1)).toBe(true);
  await chaos.crashAtRandom(1, 3);
  expect(chaos.crashes).toHaveLength(8);
});

test("any order of verbs, decisions and outside deaths keeps the four promises", {
  timeout: 180_000,
}, async () => {
  const curfew = await startInProcess(new Curfew());
  onTestFinished(() => curfew.close());
  const omar = await curfew.person("omar", "operator");
  const bystanders = [curfew.bystander(["sleep", "600"])];
  const acknowledged = [];
  const actions = [...VERBS, "kill", "force-kill", "approve", "approve", "approve", "reject", "die"];
  const move = fc.record({ action: fc.constantFrom(...actions), isChild: fc.boolean(), waits: fc.boolean() });
  let families = 0;

  async function play(moves) {
    const parent = await spawnSubject(curfew, `parent-${++families}`);
    const child = await spawnSubject(curfew, `child-${families}`, { parent: parent.id, backend: "process" });
    for (const { action, isChild, waits } of moves) {
      const agent = isChild ? child : parent;
      if (VERBS.includes(action)) {
        acknowledged.push(
          ...((await omar.ask(action, [agent], { allowDirty: true })).operations ?? []).map(({ id }) => id),
        );
      } else if (action === "die") {
        for (const pid of pidsIn(agent.directory)) signal(pid, "SIGKILL");
      } else {
        await curfew.api(`/requests/${(await curfew.api("/requests")).requests[0]?.id}/${action}`, {});
      }
      if (waits) await untilQuiet(curfew);
    }
    // An outside death takes a moment to be noticed.
    for (const agent of [parent, child])
      await until(async () => pidsIn(agent.directory).length > 0 || !(await curfew.agent(agent)).vitals);
    await checkPromises(curfew, acknowledged, bystanders);
  }

  await fc.assert(fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 12 }), play), {
    seed: 1,
    numRuns: 6,
    endOnFailure: true,
  });
  expect((await curfew.api("/log?type=request.approved")).events.length).toBeGreaterThan(0);
});
