import { isNotNull } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { agents } from "@/db/schema";
import { authorize } from "@/lib/auth/authorize";
import type { Candidate, Run } from "@/lib/drivers/contract";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { runOf } from "./store";

export interface Adoptable extends Candidate {
  backend: string;
  /** `generic` where no agent CLI was recognised. */
  harness: string;
}

async function heldRuns(db: Reader): Promise<Run[]> {
  return (await db.select().from(agents).where(isNotNull(agents.handle))).map(runOf);
}

export async function findAdoptable(runtime: Runtime): Promise<Adoptable[]> {
  const known = await heldRuns(runtime.db);
  const perBackend = await Promise.all(
    [...runtime.backends].map(async ([backend, driver]) =>
      (await driver.discover(known)).map((candidate) => ({
        ...candidate,
        backend,
        harness: runtime.harnesses.recognise(candidate.command)?.name ?? "generic",
      })),
    ),
  );
  return perBackend.flat();
}

export async function listAdoptable(ctx: Context): Promise<{ sessions: Adoptable[]; next: null }> {
  authorize(ctx, "adopt agents");
  return { sessions: await findAdoptable(ctx.runtime), next: null };
}
