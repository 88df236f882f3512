import fs from "node:fs";
import path from "node:path";
import type { AgentRow } from "@/db/schema";
import type { RescueRef } from "@/db/types";
import { diffSnapshot, snapshotPatch } from "@/lib/backends/git/diff";
import { isWithin } from "@/lib/backends/git/location";
import type { Machine } from "@/lib/backends/git/machine";
import { confinedMachine, localMachine } from "@/lib/backends/git/machines/local-machine";
import { branchFromSnapshot } from "@/lib/backends/git/snapshots/saved";
import { agentCall, type CallName, type OwnerCall, ownerCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { driverOf } from "../driver";
import { describePruned } from "./record";

const PEER_MS = 3000;

export function requireSnapshot({ name, rescue, pendingRescue, rescueFailure }: AgentRow): RescueRef {
  if (rescue?.pruned)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      describePruned(rescue.pruned),
      "`curfew log --type rescue.pruned --json` names its commits, which git may still have.",
    );
  if (rescue) return rescue;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    `${name} has no rescue snapshot.`,
    pendingRescue
      ? "One is being taken. Try again in a moment."
      : (rescueFailure ?? "One is taken when an agent stops in a git repository."),
  );
}

async function withSnapshot<Result>(
  { runtime }: Context,
  agent: AgentRow,
  use: (snapshot: RescueRef, machine: Machine) => Promise<Result>,
): Promise<Result> {
  const rescue = requireSnapshot(agent);
  // Unless it is a local agent's or Curfew's own copy, the repository is mounted into a container.
  const { root } = runtime.home;
  const isCopy = isWithin(path.join(root, "rescues"), rescue.repository);
  const isBound = !isCopy && !driverOf(runtime, agent).isLocal;
  return use(rescue, isBound ? confinedMachine(root) : localMachine).catch((error) => {
    throw new CurfewError("FAILED_PRECONDITION", messageOf(error), "Nothing was changed.");
  });
}

export const diffOf = agentCall("rescue diff", (ctx, agent) => withSnapshot(ctx, agent, diffSnapshot));
export const patchOf = agentCall("rescue patch stream", (ctx, agent) =>
  withSnapshot(ctx, agent, snapshotPatch),
);
export const branchOf = agentCall("rescue branch", (ctx, agent, branch: string) =>
  withSnapshot(ctx, agent, (snapshot, machine) => branchFromSnapshot(snapshot, branch, machine)),
);

export const hasRepository = ownerCall(
  "keeps",
  async (_, repository: string) => fs.existsSync(repository),
  PEER_MS,
);

/** A snapshot that was copied out is on the replica that owned the backend at the time. */
export async function onReplicaWithSnapshot<Args extends unknown[], Result>(
  ctx: Context,
  call: OwnerCall<CallName, [AgentRow, ...Args], Result>,
  agent: AgentRow,
  ...args: Args
): Promise<Result> {
  if (agent.machine || !agent.rescue) return call.at(ctx, agent, agent, ...args);
  const { repository } = agent.rescue;
  for (const peer of (await hasRepository.here(ctx, repository)) ? [] : ctx.runtime.replicas.peers)
    if (await hasRepository.on(peer, ctx, repository).catch(() => false))
      return call.on(peer, ctx, agent, ...args);
  return call.here(ctx, agent, ...args);
}
