import type { Reader, Transaction } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Actor, Owner } from "@/db/types";
import { childrenOf, findAgentById, updateAgent } from "./agents";
import { getUser } from "./users";

/** The person whom a caller acts for: themselves, the holder of an MCP client's token, or an agent's owner. */
export async function personBehind(
  db: Reader,
  { actor, userId }: { actor: Actor; userId: string | null },
): Promise<Owner | null> {
  if (actor.type === "person") return { id: actor.id, name: actor.name };
  if (actor.type !== "agent") return null;
  if (!userId) return (await findAgentById(db, actor.id))?.owner ?? null;
  const { id, name } = await getUser(db, userId);
  return { id, name };
}

/** The agent and all that stand below it. */
export async function idsInTreeOf(db: Reader, agentId: string): Promise<string[]> {
  const ids: string[] = [];
  for (let level = [agentId]; level.length > 0; level = (await childrenOf(db, level)).map(({ id }) => id))
    ids.push(...level);
  return ids;
}

/** Gives an adopted child its parent's owner, and with it those below it that are being adopted too. */
export async function handDownOwner(
  tx: Transaction,
  { owner }: AgentRow,
  childId: string,
  adoptedIds: string[],
): Promise<void> {
  for (const id of await idsInTreeOf(tx, childId))
    if (adoptedIds.includes(id)) await updateAgent(tx, id, { owner });
}

/** Services and protected agents are there for everyone, whoever started them. */
export function isShared(agent: Pick<AgentRow, "protected" | "kind">): boolean {
  return agent.protected || agent.kind === "service";
}
