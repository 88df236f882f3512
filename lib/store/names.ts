import { and, eq, isNull, ne, sql } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import type { FoundName } from "@/db/types";
import { firstFreeName } from "@/lib/model/names";
import { unique } from "@/lib/util/collections";
import { updateAgent } from "./agents";
import { appendEvent, type Origin } from "./log/append";

const MAX_FORMER_NAMES = 50;

const wasRenamed = sql`${agents.formerNames} <> '[]'::jsonb`;

/** The wanted name, with a number if another agent of its workspace has it. */
export async function freeNameFor(
  db: Reader,
  { id, workspace }: Pick<AgentRow, "id" | "workspace">,
  wanted: string,
): Promise<string> {
  const others = await db
    .select({ name: agents.name })
    .from(agents)
    .where(and(eq(agents.workspace, workspace), isNull(agents.endedAt), ne(agents.id, id)));
  return firstFreeName(wanted, new Set(others.map(({ name }) => name)));
}

interface Renaming {
  name: string;
  /** Null where a person chose the name. */
  foundName: FoundName | null;
  reason?: string | null;
}

export async function renameAgent(
  tx: Transaction,
  origin: Origin,
  agent: AgentRow,
  { name, foundName, reason }: Renaming,
): Promise<void> {
  if (name === agent.name) return updateAgent(tx, agent.id, { foundName });
  const formerNames = unique([...agent.formerNames, agent.name]).slice(-MAX_FORMER_NAMES);
  await updateAgent(tx, agent.id, { name, foundName, formerNames });
  const cause = foundName ? `, after its ${foundName.source === "session" ? "session" : "window"}` : "";
  await appendEvent(tx, origin, {
    type: "agent.renamed",
    agent: { ...agent, name },
    reason,
    summary: `Renamed from ${agent.name} to ${name}${cause}.`,
    data: { from: agent.name, to: name },
  });
}

/** The agents that have had more than one name. */
export function renamedAgents(db: Reader): Promise<Pick<AgentRow, "id" | "name" | "formerNames">[]> {
  return db
    .select({ id: agents.id, name: agents.name, formerNames: agents.formerNames })
    .from(agents)
    .where(wasRenamed);
}
