import { isDeepStrictEqual } from "node:util";
import type { AgentRow } from "@/db/schema";
import type { CliState, StoredConversation } from "@/db/types";
import { siteOfLaunch } from "@/lib/backends/harnesses/site";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { isDirectory } from "@/lib/util/files";
import { driverOf } from "./driver";
import { findLaunch } from "./launch-file";
import { NOTHING_SEEN, nextCliState } from "./next-cli-state";

/** The CLI's state as last observed, or null if it equals the stored state. */
export function changedCliState(runtime: Runtime, agent: AgentRow, screen: string | null): CliState | null {
  const watch = runtime.vitals.of(agent);
  const harness = watch.cli ?? runtime.harnesses.of(agent);
  if (harness.programs.length === 0) return null;
  const before = agent.cliState ?? NOTHING_SEEN;
  try {
    // One that was never seen running, as when it died while Curfew was down, has still left its transcript.
    const launch = !watch.site && driverOf(runtime, agent).isLocal && findLaunch(runtime.home, agent.id);
    const site = launch ? siteOfLaunch(harness, launch, agent.runStartedAt.getTime()) : watch.site;
    const { id, file = null } = watch.signal?.conversation ?? agent.conversation ?? {};
    const evidence = {
      site: site && { ...site, workDirectory: before.directory },
      conversation: id ? { id, file } : null,
      screen,
      isOneOff: watch.signal?.isOneOff,
    };
    const state = nextCliState(harness, evidence, before, agent.directory);
    return isDeepStrictEqual(state, before) ? null : state;
  } catch {
    // The CLI's files are undocumented, and a stop must not fail because of them.
    return null;
  }
}

/** Stored as soon as it is seen, because it cannot be read after the agent crashes. */
export async function recordCliState(runtime: Runtime, seen: AgentRow, cliState: CliState): Promise<void> {
  await write(runtime, async (tx) => {
    if ((await getAgent(tx, seen.id)).runId === seen.runId) await updateAgent(tx, seen.id, { cliState });
  });
}

/** The conversation that its CLI says it has open, where that is not yet stored. */
export function changedConversation(runtime: Runtime, agent: AgentRow): StoredConversation | null {
  const { signal, cli } = runtime.vitals.of(agent);
  if (!signal || cli !== runtime.harnesses.of(agent) || !isLive(agent)) return null;
  const known = agent.conversation;
  const isNews = signal.conversation.id !== known?.id || (signal.hasMessages && !known.hasMessages);
  return isNews ? { ...signal.conversation, hasMessages: signal.hasMessages } : null;
}

/** The observer stores nothing while an operation holds the agent, and the conversation may be only a moment old. */
async function withOpenConversation(runtime: Runtime, agent: AgentRow): Promise<AgentRow> {
  const conversation = changedConversation(runtime, agent);
  if (!conversation) return agent;
  await write(runtime, (tx) => updateAgent(tx, agent.id, { conversation }));
  return { ...agent, conversation };
}

/** Rereads the CLI's state now, for a step that must not act on an observation that is seconds old. */
export async function withFreshCliState(
  runtime: Runtime,
  stored: AgentRow,
  screen?: string | null,
): Promise<AgentRow> {
  const watch = runtime.vitals.of(stored);
  if (watch.cli && isLive(stored)) watch.readSignal(watch.cli, stored.runStartedAt);
  const agent = await withOpenConversation(runtime, stored);
  const cliState = changedCliState(runtime, agent, screen ?? watch.screen);
  if (!cliState) return agent;
  await recordCliState(runtime, agent, cliState);
  return { ...agent, cliState };
}

/**
 * The directory that a new run should work in. Null if it never left its launch directory, or the other one is gone.
 */
export function directoryToReturnTo({ cliState, directory }: AgentRow): string | null {
  if (!cliState || (cliState.directory === directory && cliState.earlierTrees.length === 0)) return null;
  return [cliState.directory, cliState.tree].find((place) => place && isDirectory(place)) ?? null;
}

/** Its command was found running, so a script in it is not known to pass arguments on. */
export function hasAdoptedCommand({ adopted, cliState }: AgentRow): boolean {
  return adopted || cliState?.hasAdoptedCommand === true;
}

/** The state for a new agent that takes over from this one: the same work tree, and no more rights. */
export function successorCliState(agent: AgentRow): CliState {
  return { ...(agent.cliState ?? NOTHING_SEEN), hasAdoptedCommand: hasAdoptedCommand(agent) };
}
