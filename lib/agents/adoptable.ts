import { authorize } from "@/lib/auth/authorize";
import type { Candidate } from "@/lib/drivers/contract";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { presentAgents } from "./present";
import { runOf } from "./store";

export interface Adoptable extends Candidate {
  backend: string;
  /** `generic` where no agent CLI was recognised. */
  harness: string;
}

export async function findAdoptable(runtime: Runtime): Promise<Adoptable[]> {
  const known = (await presentAgents(runtime)).filter(({ handle }) => handle).map(runOf);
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
