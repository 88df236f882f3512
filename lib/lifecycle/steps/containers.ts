import { and, eq, gte } from "drizzle-orm";
import { operations } from "@/db/schema";
import type { Receipt, ReceiptContainer } from "@/db/types";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { claimsOf, enginesOf } from "@/lib/lifecycle/runs/containers";
import { purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import type { ContainerClaim } from "@/lib/model/shapes/impact";
import { holdingOperations } from "@/lib/store/operations";
import { allDone } from "@/lib/util/batched";
import { keyBy } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { listSome, plural } from "@/lib/util/format";
import type { StepContext } from "./step";

const namesOf = (containers: { name: string }[]): string => listSome(containers.map(({ name }) => name));

/**
 * Stops the containers that are proven to be the agent's, and those that the operator ticked. Its processes are
 * gone by now, so it can start no more. Returns what an operator should know.
 */
export async function stopContainers({
  runtime,
  operation,
  agent,
  abort,
  report,
}: StepContext): Promise<string[]> {
  const { verb, options, receipt } = operation;
  const leaving = async (): Promise<Set<string>> =>
    new Set(
      [...(await holdingOperations(runtime.db)).values()]
        .filter((other) => other.batchId === operation.batchId && other.status === "running")
        .map(({ agentId }) => agentId),
    );
  const claims = await claimsOf(runtime, agent, purposeOf(verb), leaving).catch((error) => {
    // An engine that is down must not hold up every kill, unless this one is known to need it.
    if (!isUnreachable(error) || receipt.containers.length > 0 || options.containers?.length) throw error;
    return messageOf(error);
  });
  if (typeof claims === "string") {
    const detail = `Containers that it may have started could not be checked. ${claims}`;
    await report({ detail, receipt: { containersUnchecked: true } });
    return [`${detail} Kill it again to sweep them.`];
  }

  const isChosen = ({ id, standing }: ContainerClaim): boolean =>
    standing === "proven" || (standing === "offered" && Boolean(options.containers?.includes(id)));
  const chosen = claims.filter(isChosen);
  if (chosen.length > 0) {
    const containers = [
      ...keyBy(
        [...receipt.containers, ...chosen.map(({ id, name }) => ({ id, name }))],
        ({ id }) => id,
      ).values(),
    ];
    await report({
      detail: `Stopping ${plural(chosen.length, "container")}: ${namesOf(chosen)}.`,
      receipt: { containers },
    });
    const graceMs = verb === "force-kill" || options.escalated ? null : runtime.config.limits.grace;
    await allDone(chosen.map(({ engine, id }) => engine.stop(id, graceMs, abort)));
  }
  const left = claims.filter((claim) => claim.standing === "offered" && !isChosen(claim));
  return [
    ...claims
      .filter(({ reason }) => reason)
      .map(({ name, reason }) => `The container ${name} was spared, because ${reason}.`),
    ...(left.length > 0
      ? [
          `Left running, because nothing proves them its own: the containers ${namesOf(left)}, from its directory.`,
        ]
      : []),
  ];
}

/**
 * The containers stopped by any operation since its last run began, and those that the last start failed to restart.
 */
async function stoppedContainers({ runtime, agent }: StepContext): Promise<ReceiptContainer[]> {
  const rows = await runtime.db
    .select({ receipt: operations.receipt })
    .from(operations)
    .where(and(eq(operations.agentId, agent.id), gte(operations.endedAt, agent.runStartedAt)));
  const stopped = rows.flatMap(({ receipt }) => [
    ...receipt.containers,
    ...(receipt.containersStillStopped ?? []),
  ]);
  return [...keyBy(stopped, ({ id }) => id).values()];
}

/** Starts its stopped containers again. The receipt must be stored together with the new run. */
export async function restartContainers(
  context: StepContext,
): Promise<{ warnings: string[]; receipt: Partial<Receipt> }> {
  const { runtime, agent } = context;
  const stopped = driverOf(runtime, agent).isLocal ? await stoppedContainers(context) : [];
  const warnings: string[] = [];
  const containersStillStopped: ReceiptContainer[] = [];
  const start = async (container: ReceiptContainer): Promise<void> => {
    const found = await Promise.allSettled(enginesOf(runtime).map((engine) => engine.start(container.id)));
    if (found.some((result) => result.status === "fulfilled" && result.value)) return;
    const failure = found.find((result) => result.status === "rejected");
    if (failure) containersStillStopped.push(container);
    const cause = failure ? messageOf(failure.reason) : "It has been removed.";
    warnings.push(`Its container ${container.name} could not be started again. ${cause}`);
  };
  await Promise.all(stopped.map(start));
  return { warnings, receipt: containersStillStopped.length > 0 ? { containersStillStopped } : {} };
}
