/** Some backends wake or end a stopped agent by themselves. The fleet must not go on calling it paused. */

import type { AgentRow } from "@/db/schema";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { endRun, getAgent, updateAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { holdingOperation } from "@/lib/store/operations";
import { groupBy } from "@/lib/util/collections";
import { newId } from "@/lib/util/ids";

function isDormant({ phase, handle, interrupted, pendingRescue }: AgentRow): boolean {
  const isInterrupted = phase === "exited" && interrupted && !pendingRescue;
  return (phase === "paused" || phase === "hibernated" || isInterrupted) && !handle;
}

async function recordChange(runtime: Runtime, agentId: string): Promise<void> {
  const agent = await getAgent(runtime.db, agentId);
  if (!isDormant(agent) || (await holdingOperation(runtime.db, agentId))) return;
  // Observe again: the first observation is old by now, and may have been made during a stop.
  const found = (await driverOf(runtime, agent).observeDormant?.([runOf(agent)]))?.get(agent.runId);
  if (!found || (found === "ended" && agent.interrupted)) return;
  await write(runtime, async (tx) => {
    const current = await getAgent(tx, agentId);
    if (!isDormant(current) || (await holdingOperation(tx, agentId))) return;
    if (found === "ended") {
      await endRun(tx, agentId, { phase: "exited", endedAt: new Date() });
      const summary = `Ended without Curfew, while it was ${agent.phase}.`;
      await appendEvent(tx, systemContext(runtime), {
        type: "agent.exited",
        agent,
        outcome: "exited",
        summary,
      });
      return;
    }
    const run = { runId: newId("run"), runStartedAt: new Date(), handle: found, exit: null };
    await updateAgent(tx, agentId, { ...run, phase: "running", interrupted: false });
    const gate = current.gate ? " It is still marked as paused: pause it again to stop it." : "";
    const summary = `Something outside Curfew woke it.${gate}`;
    await appendEvent(tx, systemContext(runtime), { type: "agent.woken", agent, summary });
  });
}

export async function observeDormantAgents(runtime: Runtime): Promise<void> {
  const dormant = (await presentAgents(runtime)).filter(
    (agent) => isDormant(agent) && runtime.replicas.handles(agent),
  );
  const looks = [...groupBy(dormant, ({ backend }) => backend)].map(async ([backend, some]) => {
    const changed = await runtime.backends.driver(backend).observeDormant?.(some.map(runOf));
    for (const { id, runId } of some)
      if (changed?.has(runId)) runtime.supervisor.whenFree(id, () => recordChange(runtime, id));
  });
  await Promise.all(looks);
}
