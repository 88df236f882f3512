import fs from "node:fs";
import type { AgentRow } from "@/db/schema";
import type { RescueRef } from "@/db/types";
import { CurfewError, messageOf } from "@/lib/errors";
import { diffSnapshot, snapshotPatch } from "@/lib/git/diff";
import { branchFromSnapshot } from "@/lib/git/saved";
import { agentCall, type OwnerCall, ownerCall } from "@/lib/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";

const PEER_MS = 3000;

async function withSnapshot<Result>(
  { name, rescue, pendingRescue, rescueFailure }: AgentRow,
  use: (snapshot: RescueRef) => Promise<Result>,
): Promise<Result> {
  if (!rescue) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${name} has no rescue snapshot.`,
      pendingRescue
        ? "One is being taken. Try again in a moment."
        : (rescueFailure ?? "One is taken when an agent stops in a git repository."),
    );
  }
  return use(rescue).catch((error) => {
    throw new CurfewError("FAILED_PRECONDITION", messageOf(error), "Nothing was changed.");
  });
}

export const diffOf = agentCall("rescue diff", (_, agent) => withSnapshot(agent, diffSnapshot));
export const patchOf = agentCall("rescue patch stream", (_, agent) => withSnapshot(agent, snapshotPatch));
export const branchOf = agentCall("rescue branch", (_, agent, branch: string) =>
  withSnapshot(agent, (snapshot) => branchFromSnapshot(snapshot, branch)),
);

export const keeps = ownerCall("keeps", async (_, repository: string) => fs.existsSync(repository), PEER_MS);

/** A snapshot that was copied out is on the replica that owned the backend at the time. */
export async function onKeeper<Args extends unknown[], Result>(
  ctx: Context,
  call: OwnerCall<[AgentRow, ...Args], Result>,
  agent: AgentRow,
  ...args: Args
): Promise<Result> {
  if (agent.machine || !agent.rescue) return call.at(ctx, agent, agent, ...args);
  const { repository } = agent.rescue;
  for (const peer of (await keeps.here(ctx, repository)) ? [] : ctx.runtime.replicas.peers)
    if (await keeps.on(peer, ctx, repository).catch(() => false)) return call.on(peer, ctx, agent, ...args);
  return call.here(ctx, agent, ...args);
}
