import { and, eq, inArray, isNull } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents, tokens } from "@/db/schema";
import type { Actor } from "@/db/types";
import type { Driver, Run } from "@/lib/drivers/contract";
import { CurfewError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime/runtime";

export function unknownAgent(target: string): CurfewError {
  return new CurfewError(
    "NOT_FOUND",
    `There is no agent "${target}".`,
    /^(name|issue):/.test(target) || /^id:(?!ag_)/.test(target)
      ? `If that is its whole name, write name:${target}.`
      : "Run `curfew ls --all` for the exact name. A part of a name never matches.",
  );
}

export async function getAgent(db: Reader, id: string): Promise<AgentRow> {
  const [agent] = id.includes("\0") ? [] : await db.select().from(agents).where(eq(agents.id, id));
  if (!agent) throw unknownAgent(id);
  return agent;
}

export async function updateAgent(tx: Transaction, id: string, changes: Partial<AgentRow>): Promise<void> {
  await tx.update(agents).set(changes).where(eq(agents.id, id));
}

/** Records that the agent's run is over, and revokes the tokens that the run was given. */
export async function endRun(tx: Transaction, id: string, changes: Partial<AgentRow>): Promise<void> {
  await updateAgent(tx, id, { frozen: false, survivors: 0, ...changes });
  await tx.delete(tokens).where(eq(tokens.agentId, id));
}

export function childrenOf(db: Reader, parentIds: string[]): Promise<AgentRow[]> {
  return db.select().from(agents).where(inArray(agents.parentId, parentIds)).orderBy(agents.seq);
}

/** The agent's parent, then that one's, and so on. */
export async function ancestorsOf(db: Reader, agent: AgentRow): Promise<AgentRow[]> {
  if (!agent.parentId) return [];
  const parent = await getAgent(db, agent.parentId);
  return [parent, ...(await ancestorsOf(db, parent))];
}

/** It is the actor itself, was spawned by it, or descends from such an agent. */
export async function isOwn(db: Reader, actor: Actor, agent: AgentRow): Promise<boolean> {
  const matches = ({ id, spawnedBy }: AgentRow): boolean => id === actor.id || spawnedBy === actor.id;
  return matches(agent) || (await ancestorsOf(db, agent)).some(matches);
}

/** For what an agent cannot ask a person to approve. */
export async function requireOwn(db: Reader, actor: Actor, agent: AgentRow): Promise<void> {
  if (actor.type !== "agent" || (await isOwn(db, actor, agent))) return;
  throw new CurfewError(
    "PERMISSION_DENIED",
    "An agent may act only on itself and on what it spawned.",
    "Ask a person to do it.",
  );
}

export async function requireFreeName(
  db: Reader,
  { name, workspace, kind }: Pick<AgentRow, "name" | "workspace" | "kind">,
): Promise<void> {
  const [holder] = await db
    .select({ phase: agents.phase })
    .from(agents)
    .where(
      and(
        eq(agents.name, name),
        eq(agents.workspace, workspace),
        eq(agents.kind, kind),
        isNull(agents.endedAt),
      ),
    );
  if (!holder) return;
  throw new CurfewError(
    "CONFLICT",
    `An agent named "${name}" already exists in workspace ${workspace}, and is ${holder.phase}.`,
    "Choose another name, or kill that agent first.",
  );
}

export function runOf(agent: AgentRow): Run {
  return { agentId: agent.id, runId: agent.runId, handle: agent.handle };
}

export function driverOf(runtime: Runtime, agent: AgentRow): Driver {
  return runtime.backends.driver(agent.backend);
}
