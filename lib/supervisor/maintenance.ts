import { lt } from "drizzle-orm";
import { countedResponses, idempotentCalls } from "@/db/schema";
import { pruneLaunches } from "@/lib/lifecycle/runs/prune-launches";
import { deleteExpired } from "@/lib/runtime/delete-expired";
import { diskTrouble } from "@/lib/runtime/disk";
import type { Runtime } from "@/lib/runtime/runtime";
import { checkRunRecords } from "@/lib/use-cases/agents/forgotten";
import { pruneDeliveries } from "./outbox";

const KEEP_ANSWERS_MS = 86_400_000;

/** As long as Claude Code keeps a conversation that could be forked. */
const KEEP_COUNTED_MS = 30 * 86_400_000;

/** Brings the home's files into line with the database. */
export async function tidyHome(runtime: Runtime): Promise<void> {
  await checkRunRecords(runtime);
  await pruneLaunches(runtime);
}

export async function maintain(runtime: Runtime): Promise<void> {
  if (diskTrouble(runtime)) return;
  await tidyHome(runtime);
  await pruneDeliveries(runtime);
  await deleteExpired(
    runtime,
    idempotentCalls,
    lt(idempotentCalls.createdAt, new Date(Date.now() - KEEP_ANSWERS_MS)),
  );
  await deleteExpired(
    runtime,
    countedResponses,
    lt(countedResponses.at, new Date(Date.now() - KEEP_COUNTED_MS)),
  );
  await runtime.maintainDatabase();
}
