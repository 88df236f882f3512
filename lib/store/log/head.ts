import { max } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events } from "@/db/schema";

export async function lastSeq(db: Reader): Promise<number> {
  const [last] = await db.select({ seq: max(events.seq) }).from(events);
  return last?.seq ?? 0;
}
