import { setTimeout as sleep } from "node:timers/promises";
import { IDLER, withServer } from "./fleet";
import { cpuMsOf, ms, race, report, reportRatio } from "./measure";

const SIZE = 20;

/** Processor time for a graceful kill of the same number of agents, as a flat tree, a deep one, and one by one. */
export function trees() {
  return withServer(async (curfew) => {
    let spawned = 0;
    const killing = (parentIn: (earlier: { id: string }[]) => { id: string } | undefined) => async () => {
      const agents = [];
      while (agents.length < SIZE)
        agents.push(await curfew.spawn(`tree-${++spawned}`, IDLER, { parent: parentIn(agents)?.id }));
      await sleep(2000);
      const before = cpuMsOf(curfew.server.pid);
      for (const root of agents.filter(({ parentId }) => !parentId)) {
        const { operations } = await curfew.api("/operations", { verb: "kill", targets: [root.id] });
        const { id } = operations.find(({ agentId }) => agentId === root.id);
        const [{ status }] = (await curfew.api(`/operations?ids=${id}&waitMs=30000`)).operations;
        if (status !== "succeeded") throw new Error(`The kill is ${status}.`);
      }
      return cpuMsOf(curfew.server.pid) - before;
    };
    const { flat, deep, single } = await race(5, {
      flat: killing((earlier) => earlier[0]),
      deep: killing((earlier) => earlier.at(-1)),
      single: killing(() => undefined),
    });
    reportRatio(`Processor time for a tree ${SIZE} deep`, deep, "a flat one", flat, 1);
    report(
      `The same for ${SIZE} single kills`,
      `${ms(single)}; the deep tree is ${(deep / single).toFixed(2)} ×`,
    );
  });
}
