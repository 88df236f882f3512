import { and, eq, isNull, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce, statementBuiltOnce } from "@/db/built-once";
import { isAnyOf, type RowChange, updatesTo } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import { queuedWrite } from "@/db/queued-writes";
import { type AgentRow, agents, tokens } from "@/db/schema";
import type { Actor } from "@/db/types";
import { batched } from "@/lib/util/batched";
import { groupBy, keyBy } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { isStorable } from "@/lib/util/storable";

export function unknownAgent(target: string): CurfewError {
  return new CurfewError(
    "NOT_FOUND",
    `There is no agent "${target}".`,
    /^(name|issue):/.test(target) || /^id:(?!ag_)/.test(target)
      ? `If that is its whole name, write name:${target}.`
      : "Run `curfew ls --all` for the exact name. A part of a name never matches.",
  );
}

// Concurrent calls are batched into one statement.

const selectById = selectBuiltOnce((db, ids: SQL) => db.select().from(agents).where(isAnyOf(agents.id, ids)));

export const findAgentById = batched(async (db: Reader, ids: string[]) => {
  const byId = keyBy(await selectById(db, ids), ({ id }) => id);
  return ids.map((id) => byId.get(id));
});

export const agentUpdates = updatesTo(agents);
const change = queuedWrite<RowChange<typeof agents>>({ table: agents, statementsFor: agentUpdates });

const revocation = statementBuiltOnce<string[]>(
  (ids) => sql`delete from ${tokens} where ${isAnyOf(tokens.agentId, ids)}`,
);
const revokeTokens = queuedWrite<string>({ table: tokens, statementsFor: (ids) => [revocation(ids)] });

export async function getAgent(db: Reader, id: string): Promise<AgentRow> {
  const agent = isStorable(id) && (await findAgentById(db, id));
  if (!agent) throw unknownAgent(id);
  return agent;
}

export function updateAgent(tx: Transaction, id: string, changes: Partial<AgentRow>): Promise<void> {
  return change(tx, { ...changes, id });
}

/** Records that the agent's run is over, and revokes the tokens that the run was given. */
export async function endRun(tx: Transaction, id: string, changes: Partial<AgentRow>): Promise<void> {
  await updateAgent(tx, id, { frozen: false, survivors: 0, ...changes });
  await revokeTokens(tx, id);
}

export const childrenOf = batched(async (db: Reader, parentLists: string[][]): Promise<AgentRow[][]> => {
  const rows = await db
    .select()
    .from(agents)
    .where(isAnyOf(agents.parentId, parentLists.flat()))
    .orderBy(agents.seq);
  const byParent = groupBy(rows, ({ parentId }) => parentId);
  return parentLists.map((parentIds) => parentIds.flatMap((id) => byParent.get(id) ?? []));
});

/** The agent's parent, then that one's, and so on. */
export async function ancestorsOf(db: Reader, agent: AgentRow): Promise<AgentRow[]> {
  if (!agent.parentId) return [];
  const parent = await getAgent(db, agent.parentId);
  return [parent, ...(await ancestorsOf(db, parent))];
}

/** Whether the agent is the actor, was spawned by it, or descends from such an agent. */
export async function isOwn(db: Reader, actor: Actor, agent: AgentRow): Promise<boolean> {
  const matches = ({ id, spawnedBy }: AgentRow): boolean => id === actor.id || spawnedBy === actor.id;
  return matches(agent) || (await ancestorsOf(db, agent)).some(matches);
}

/** For actions that have no approval flow: an agent may take them only on itself and on what it spawned. */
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

export function interruptedAgents(db: Reader): Promise<AgentRow[]> {
  return db
    .select()
    .from(agents)
    .where(and(isNull(agents.endedAt), eq(agents.interrupted, true)))
    .orderBy(agents.seq);
}

/** The agent, not yet ended, that was adopted from this origin. */
export async function agentAt(db: Reader, backend: string, origin: string): Promise<AgentRow | undefined> {
  const isThere = and(eq(agents.backend, backend), eq(agents.origin, origin), isNull(agents.endedAt));
  return (await db.select().from(agents).where(isThere))[0];
}
