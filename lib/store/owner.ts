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

/** The ids of the agent and all its descendants. */
export async function idsInTreeOf(db: Reader, agentId: string): Promise<string[]> {
  const ids: string[] = [];
  for (let level = [agentId]; level.length > 0; level = (await childrenOf(db, level)).map(({ id }) => id))
    ids.push(...level);
  return ids;
}

/** Gives the parent's owner to an adopted child, and to those of its descendants that are being adopted too. */
export async function inheritOwner(
  tx: Transaction,
  { owner }: AgentRow,
  childId: string,
  adoptedIds: string[],
): Promise<void> {
  for (const id of await idsInTreeOf(tx, childId))
    if (adoptedIds.includes(id)) await updateAgent(tx, id, { owner });
}
