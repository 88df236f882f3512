// What an id, an exact name or an issue id refers to. Prefixes and near matches never count.
import type { AgentRow } from "@/db/schema";
import type { Kind } from "@/db/types";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { equalsIgnoringCase } from "@/lib/util/fold-case";

type Named = Pick<AgentRow, "id" | "seq" | "name" | "workspace" | "kind" | "issue" | "endedAt">;

/** Narrows names and issues. An id means the same agent in any scope. */
export interface Scope {
  workspace?: string | undefined;
  kind?: Kind | undefined;
}

export function matchesScope(
  agent: Pick<AgentRow, "workspace" | "kind">,
  { workspace, kind }: Scope,
): boolean {
  return agent.workspace === (workspace ?? agent.workspace) && agent.kind === (kind ?? agent.kind);
}

export function ambiguous(message: string, hint: string): CurfewError {
  return new CurfewError("INVALID_ARGUMENT", message, hint);
}

export function splitTarget(target: string): { prefix: string | undefined; text: string } {
  const [, prefix, text = target] = target.match(/^(id|name|issue):(.+)$/s) ?? [];
  return { prefix, text };
}

/** The agent of that name that has not ended, or else the one that ended last. */
function byName<Agent extends Named>(candidates: Agent[], name: string): Agent[] {
  const named = candidates.filter((agent) => agent.name === name);
  const found = named.filter(({ endedAt }) => !endedAt);
  if (found.length === 0) return named.sort((a, b) => Number(b.endedAt) - Number(a.endedAt)).slice(0, 1);
  // `--service` is how a service is told from a developer agent of the same name.
  const developers = found.filter(({ kind }) => kind === "developer");
  const isOneWorkspace = unique(found.map(({ workspace }) => workspace)).length === 1;
  // Otherwise a kill that is sent twice would end the developer agent, and then the service.
  if (
    isOneWorkspace &&
    developers.length === 0 &&
    named.some(({ kind, workspace }) => kind === "developer" && workspace === found[0]?.workspace)
  )
    throw ambiguous(
      `"${name}" is a service, and was a developer agent that has ended.`,
      "Add --service, or give an id.",
    );
  return isOneWorkspace && developers.length > 0 ? developers : found;
}

function byIssue<Agent extends Named>(candidates: Agent[], issue: string): Agent[] {
  return candidates
    .filter((agent) => !agent.endedAt && equalsIgnoringCase(agent.issue, issue))
    .sort((a, b) => a.seq - b.seq);
}

/** The agents that it would be as an id, as a name and as an issue. */
export function meaningsAmong<Agent extends Named>(all: Agent[], target: string, scope: Scope): Agent[][] {
  const { prefix, text } = splitTarget(target);
  const inScope = all.filter((agent) => matchesScope(agent, scope));
  const may = (meaning: string): boolean => (prefix ?? meaning) === meaning;
  return [
    may("id") ? all.filter(({ id }) => id === text) : [],
    may("name") ? byName(inScope, text) : [],
    may("issue") ? byIssue(inScope, text) : [],
  ];
}

/** Null if it has none. It throws if it has several. */
export function onlyMeaning<Agent extends Named>(target: string, meanings: Agent[][]): Agent[] | null {
  const [found, ...others] = meanings.filter((meaning) => meaning.length > 0);
  if (!found) return null;
  const idsOf = (meaning: Agent[]): string => meaning.map(({ id }) => id).join();
  if (others.some((other) => idsOf(other) !== idsOf(found)))
    throw ambiguous(
      `"${target}" has more than one meaning.`,
      `Write id:${target}, name:${target} or issue:${target}.`,
    );
  const workspaces = unique(found.map(({ workspace }) => workspace));
  if (workspaces.length > 1)
    throw ambiguous(
      `"${target}" is in several workspaces: ${workspaces.join(", ")}.`,
      "Choose one with --workspace.",
    );
  return found;
}
