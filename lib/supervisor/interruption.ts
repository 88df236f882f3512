// Tells an agent that was cut off, as by a reboot, from one that ended by itself.

import type { AgentRow } from "@/db/schema";
import type { Gone } from "@/lib/backends/drivers/contract";
import { type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { freeNameFor } from "@/lib/store/names";

/** What a shutdown sends, and the statuses of programs that catch these and then exit. */
const SHUTDOWN_SIGNALS = ["SIGHUP", "SIGTERM", "SIGKILL"];
const SHUTDOWN_STATUSES = [129, 137, 143];

/** A shutdown may end a login session, with its tmux, this long before it stops Curfew. */
const SHUTDOWN_MS = 20_000;

const lostWithHost = new WeakMap<Runtime, { id: string; runId: string; at: number }[]>();

function wasCutOff({ exit: { code, signal }, hasHost, isOwnEnd }: Gone): boolean {
  if (isOwnEnd) return false;
  if (signal) return SHUTDOWN_SIGNALS.includes(signal);
  // With no status on record, a shell that is still there means that someone quit the agent.
  return code === null ? hasHost !== true : SHUTDOWN_STATUSES.includes(code);
}

/** It ran when the last server stopped, and this one has never seen it alive. The demo's agents end with their server. */
export function isInterrupted(runtime: Runtime, agent: AgentRow, gone: Gone): boolean {
  const wasSeen = Boolean(runtime.vitals.readingOf(agent)?.observedAt);
  return !wasSeen && agent.runStartedAt < runtime.startedAt && !agent.demo && wasCutOff(gone);
}

/** Remembers a death that may turn out to have been the start of a shutdown. */
export function noteDeath(runtime: Runtime, { id, runId, demo }: AgentRow, gone: Gone): void {
  if (demo || gone.hasHost !== false || !wasCutOff(gone)) return;
  const recent = (lostWithHost.get(runtime) ?? []).filter(({ at }) => performance.now() - at < SHUTDOWN_MS);
  lostWithHost.set(runtime, [...recent, { id, runId, at: performance.now() }]);
}

/** As the server stops: the agents that lost their terminals a moment before go back on the fleet, as interrupted. */
export async function keepJustCutOff(runtime: Runtime): Promise<void> {
  const recent = (lostWithHost.get(runtime) ?? []).filter(({ at }) => performance.now() - at < SHUTDOWN_MS);
  if (recent.length === 0) return;
  await write(runtime, async (tx) => {
    for (const { id, runId } of recent) {
      const agent = await getAgent(tx, id);
      if (
        agent.runId !== runId ||
        !agent.endedAt ||
        (await freeNameFor(tx, agent, agent.name)) !== agent.name
      )
        continue;
      await updateAgent(tx, id, { endedAt: null, interrupted: true });
      await appendEvent(tx, SUPERVISOR, {
        type: "agent.kept",
        agent,
        summary: "It lost its terminal just before Curfew stopped, so it stays on the fleet as interrupted.",
      });
    }
  });
}
