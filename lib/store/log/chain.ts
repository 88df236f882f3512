import type { EventRow } from "@/db/schema";
import { sha256 } from "@/lib/util/ids";

export const FIRST_LINK = "0".repeat(64);

/** The database does not keep the order of an object's keys, so the hash must not depend on it. */
function withSortedKeys(_: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The fields are listed one by one because stored hashes must still hold after the table gains a column. */
export function hashEvent(previousHash: string, event: Omit<EventRow, "hash">): string {
  const { seq, at, type, actor, channel, agentId, agentName, workspace, demo } = event;
  const { operationId, verb, outcome, reason, summary, data } = event;
  const subject = [agentId, agentName, workspace, demo];
  const content = [seq, at, type, actor, channel, subject, operationId, verb, outcome, reason, summary, data];
  return sha256(previousHash + JSON.stringify(content, withSortedKeys));
}
