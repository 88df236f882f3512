// Under which parent an agent may be spawned, and what a parent may choose for its child.
import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Launch } from "@/lib/backends/processes/launch";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { loadLaunch } from "@/lib/lifecycle/runs/launch-file";
import { isLive } from "@/lib/model/phases";
import { isSpared } from "@/lib/model/spared";
import type { Context } from "@/lib/runtime/runtime";
import { ancestorsOf, getAgent, requireOwn } from "@/lib/store/agents";
import { holdingOperations } from "@/lib/store/operations";
import { CurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { requireVisibleAgent } from "./list";
import type { SpawnInput } from "./spawn-input";

/** An agent that spawns is the parent, and cannot reach another backend or workspace through its child. */
export async function findParent(ctx: Context, input: SpawnInput): Promise<AgentRow | null> {
  const named = input.parent
    ? await requireVisibleAgent(ctx, input.parent, { workspace: input.workspace })
    : null;
  if (ctx.actor.type !== "agent") return named;
  // Otherwise a runaway agent could put its children beyond a kill of its tree, Stop all and every policy.
  if (isSpared(input))
    throw new CurfewError(
      "PERMISSION_DENIED",
      "Only a person may spawn a service or a protected agent.",
      "Leave out --service and --protected.",
    );
  if (ctx.userId) {
    if (named) await requireOwn(ctx.runtime.db, ctx.actor, named);
    return named;
  }
  const self = await getAgent(ctx.runtime.db, ctx.actor.id);
  const { backend = self.backend, workspace = self.workspace } = input;
  if (
    (named ?? self).id === self.id &&
    backend === self.backend &&
    !input.machine &&
    workspace === self.workspace
  )
    return self;
  throw new CurfewError(
    "PERMISSION_DENIED",
    "An agent may spawn only its own children, on its own backend and in its own workspace.",
    "Leave out --parent, --backend and --workspace.",
  );
}

export async function requireOpenParent(db: Reader, parentId: string): Promise<void> {
  const parent = await getAgent(db, parentId);
  const holders = await holdingOperations(db);
  const refuse = (problem: string): CurfewError =>
    new CurfewError(
      "FAILED_PRECONDITION",
      `Nothing can be spawned under ${parent.name}: ${problem}.`,
      "Spawn it without a parent.",
    );
  if (!isLive(parent)) throw refuse(`it is ${parent.phase}`);
  const lineage = [parent, ...(await ancestorsOf(db, parent))];
  if (lineage.length >= LIMITS.treeDepth)
    throw new CurfewError(
      "RESOURCE_EXHAUSTED",
      `A tree of agents may be ${LIMITS.treeDepth} deep.`,
      "Spawn it under an agent higher up.",
    );
  for (const ancestor of lineage) {
    const verb = holders.get(ancestor.id)?.verb;
    if (ancestor.gate) throw refuse(`${ancestor.name} is paused`);
    if (verb && verb !== "wake") throw refuse(`a ${verb} of ${ancestor.name} is under way`);
    // A verb on an ancestor does not reach past a service or a protected agent.
    if (isSpared(ancestor)) return;
  }
}

/**
 * A container's directory is mounted from this machine, so an agent in one may not choose another directory or image.
 */
export async function confinedToParent(
  ctx: Context,
  parent: AgentRow | null,
  launch: Launch,
): Promise<Launch> {
  if (!parent || ctx.userId || ctx.actor.type !== "agent" || !driverOf(ctx.runtime, parent).usesImages)
    return launch;
  const { image } = loadLaunch(ctx.runtime.home, parent.id);
  if (!parent.adopted && launch.directory === parent.directory && (launch.image ?? image) === image)
    return { ...launch, ...(image && { image }) };
  throw new CurfewError(
    "PERMISSION_DENIED",
    "An agent in a container may spawn children only from its own image, in its own directory.",
    `Leave out --image, and give --cwd ${parent.directory}.`,
  );
}
