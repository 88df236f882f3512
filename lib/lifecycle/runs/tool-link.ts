/** An agent's ties to the other tool that manages it. */

import type { AgentRow } from "@/db/schema";
import type { OtherTool } from "@/lib/backends/other-tools/tool";
import type { Session } from "@/lib/backends/processes/launch";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { batched } from "@/lib/util/batched";
import { presentAgents } from "./present";

interface Reach {
  /** The tool's names for them. */
  names: string[];
  /** Those among them that are in Curfew's fleet. */
  adopted: AgentRow[];
}

function toolOf({ otherTools }: Runtime, agent: AgentRow): OtherTool | undefined {
  return otherTools.find(({ name }) => name === agent.tool?.name);
}

/** Null where there is no tool to tell. */
export function linkOf(runtime: Runtime, agent: AgentRow): { tool: OtherTool; id: string } | null {
  const tool = toolOf(runtime, agent);
  return tool && agent.tool?.id ? { tool, id: agent.tool.id } : null;
}

/** The session in which the other tool expects the agent. */
export async function sessionToReturnTo(runtime: Runtime, agent: AgentRow): Promise<Session | undefined> {
  return (agent.tool && (await toolOf(runtime, agent)?.sessionOf(agent.tool))) ?? undefined;
}

/** Every local session, adopted or not. */
const openSessions = batched(async ({ backends }: Runtime, callers: null[]) => {
  const drivers = [...backends.keys()]
    .map((name) => backends.driver(name))
    .filter(({ isLocal, terminal }) => isLocal && terminal);
  const candidates = await Promise.all(drivers.map((driver) => driver.discover([])));
  const sessions = candidates.flat().flatMap(({ session }) => session ?? []);
  return callers.map(() => sessions);
});

/** The other agents that its tool ends when told that this one has stopped. Null if there are none. */
export async function agentsEndedByTool(runtime: Runtime, agent: AgentRow): Promise<Reach | null> {
  const link = agent.handle && linkOf(runtime, agent);
  const names = link ? await link.tool.endsWith(link.id, () => openSessions(runtime, null)) : [];
  if (!link || names.length === 0) return null;
  const adopted = (await presentAgents(runtime)).filter(
    (other) =>
      isLive(other) &&
      other.machine === agent.machine &&
      other.tool?.name === link.tool.name &&
      names.includes(other.tool.id ?? other.tool.session?.name ?? ""),
  );
  return { names, adopted };
}

/** For the preview of a stop. `reachedIds` are the agents that it ends anyway. */
export async function describeToolReach(
  runtime: Runtime,
  agent: AgentRow,
  reachedIds: Set<string>,
): Promise<string | null> {
  const reach = await agentsEndedByTool(runtime, agent);
  if (!reach) return null;
  const title = agent.tool?.title;
  const anyway = reach.adopted.filter(({ id }) => reachedIds.has(id)).map(({ tool }) => tool?.id);
  const others = reach.names.filter((name) => !anyway.includes(name));
  return others.length > 0
    ? `${title} must be told, and then also ends this issue's review and test agents, without warning: ${others.join(", ")}.`
    : null;
}

export function unknownToolReach({ tool }: AgentRow): string | null {
  return tool?.id
    ? `${tool.title} must be told, and Curfew could not check which other agents that ends.`
    : null;
}
