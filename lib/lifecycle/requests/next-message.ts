import { and, eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, type MessageRow, messages } from "@/db/schema";
import { awaitsTurn, hasBegunToTerminate } from "@/lib/model/progress";
import { isOpen } from "@/lib/store/messages";
import { holdingOperation } from "@/lib/store/operations";

/** A half-typed message goes first. While an operation runs, only its own messages are typed. */
export async function nextMessage(db: Reader, agent: AgentRow): Promise<MessageRow | undefined> {
  const holder = await holdingOperation(db, agent.id);
  if (agent.phase !== "running" || (holder && hasBegunToTerminate(holder.steps))) return undefined;
  const open = await db
    .select()
    .from(messages)
    .where(and(eq(messages.agentId, agent.id), isOpen))
    .orderBy(messages.seq);
  // A message would start another turn under a stop that waits for the end of this one.
  const mayDeliverOthers = !agent.gate && !(holder && (holder.status === "running" || awaitsTurn(holder)));
  return (
    open.find(({ status }) => status !== "queued") ??
    open.find(({ operationId }) => operationId) ??
    (mayDeliverOthers ? open.find(({ purpose }) => purpose) : undefined) ??
    (mayDeliverOthers ? open[0] : undefined)
  );
}
