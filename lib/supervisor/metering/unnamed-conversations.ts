// Conversations that are found by where and when they were used, since no CLI has named them.
import type { AgentRow } from "@/db/schema";
import type { Conversation, Harness } from "@/lib/backends/harnesses/harness";
import { modifiedAt } from "@/lib/backends/harnesses/transcripts";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { localSiteOf, recordingCliOf } from "@/lib/lifecycle/runs/transcripts";
import { isLive } from "@/lib/model/phases";
import type { Meter } from "@/lib/runtime/meters/meter";
import type { Runtime } from "@/lib/runtime/runtime";
import { findCursors } from "@/lib/store/spend";

/** Time for whichever agent really runs a round to be seen with it. */
const SETTLE_MS = 1000;

/** The other running agents that have this CLI in this directory. */
async function rivalsOf(runtime: Runtime, agent: AgentRow, cli: Harness): Promise<AgentRow[]> {
  return (await presentAgents(runtime)).filter(
    (other) =>
      other.id !== agent.id &&
      isLive(other) &&
      other.directory === agent.directory &&
      recordingCliOf(runtime, other) === cli,
  );
}

/**
 * For a CLI that does not say which conversation it has open: the one that it was started with, and any other that was used
 * in its directory while it had no rival there. Oldest first.
 */
export async function usedBy(
  runtime: Runtime,
  agent: AgentRow,
  cli: Harness,
  aloneSince: { at: number },
): Promise<Conversation[]> {
  const site = localSiteOf(runtime, agent, cli);
  if (!site) return [];
  if ((await rivalsOf(runtime, agent, cli)).length > 0) aloneSince.at = Date.now() + SETTLE_MS;
  const until = (isLive(agent) ? Date.now() : Number(agent.endedAt ?? Date.now())) + SETTLE_MS;
  return ((await cli.records?.usedIn?.(site)) ?? [])
    .filter(
      ({ id, modifiedAt }) =>
        id === agent.conversation?.id || (modifiedAt > aloneSince.at && modifiedAt <= until),
    )
    .sort((a, b) => a.modifiedAt - b.modifiedAt);
}

/**
 * The one-off conversations in a script's directory that nobody has read, oldest first. A round can begin and end between
 * two looks at the script's processes. They count as its own only while no other script runs that CLI there.
 */
export async function roundsOf(
  runtime: Runtime,
  agent: AgentRow,
  cli: Harness,
  meter: Meter,
): Promise<Conversation[]> {
  const site = localSiteOf(runtime, agent, cli);
  // A CLI that was run once, by itself, has one conversation.
  const runsOnce =
    runtime.harnesses.knownClis().isOneOff(agent.command) && !runtime.vitals.of(agent).isTypedLoop;
  if (!site || runsOnce) return [];
  const known = meter.metered.conversations;
  const since = Math.max(site.since, known.length > 50 ? modifiedAt(known.at(-50)?.file ?? "") : 0);
  const until = isLive(agent) ? Date.now() - SETTLE_MS : (agent.endedAt?.getTime() ?? Date.now());
  const unknown = ((await cli.conversations?.recent({ ...site, since })) ?? []).filter(
    ({ id, file }) =>
      file &&
      !known.some((one) => one.id === id) &&
      modifiedAt(file) <= until &&
      cli.records?.isOneOff?.(file),
  );
  if (unknown.length === 0) return [];
  if ((await rivalsOf(runtime, agent, cli)).some(({ cliState }) => cliState?.isInteractive !== true))
    return [];
  const taken = await findCursors(
    runtime.db,
    unknown.map(({ file }) => `:${file}`),
  );
  return unknown
    .filter(({ file }) => !taken.some(({ id }) => id === `:${file}`))
    .sort((a, b) => modifiedAt(a.file ?? "") - modifiedAt(b.file ?? ""));
}
