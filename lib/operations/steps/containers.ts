import { and, desc, eq, ne, sql } from "drizzle-orm";
import { operations } from "@/db/schema";
import type { ReceiptContainer } from "@/db/types";
import { purposeOf } from "@/lib/agents/disk";
import { type ContainerClaim, claimsOf, enginesOf } from "@/lib/containers/claims";
import { isUnreachable } from "@/lib/drivers/unreachable";
import { messageOf } from "@/lib/errors";
import { allDone } from "@/lib/util/batched";
import { keyBy } from "@/lib/util/collections";
import { listSome, plural } from "@/lib/util/format";
import type { StepContext } from "../step";
import { holdingOperations } from "../store";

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

/** The way back for the containers that the last stop took with it. Returns what went wrong. */
export async function restartContainers({ runtime, operation, agent }: StepContext): Promise<string[]> {
  const [last] = await runtime.db
    .select({ containers: sql<ReceiptContainer[]>`${operations.receipt} -> 'containers'` })
    .from(operations)
    .where(
      and(
        eq(operations.agentId, agent.id),
        ne(operations.id, operation.id),
        sql`${operations.receipt} ->> 'containment' is not null`,
        sql`${operations.createdAt} >= ${agent.runStartedAt.toISOString()}::timestamptz`,
      ),
    )
    .orderBy(desc(operations.seq))
    .limit(1);
  const failures = await Promise.all(
    (last?.containers ?? []).map(({ id, name }) =>
      Promise.any(enginesOf(runtime).map((engine) => engine.start(id))).then(
        () => [],
        (error: AggregateError) => [
          `Its container ${name} could not be started again. ${messageOf(error.errors[0])}`,
        ],
      ),
    ),
  );
  return failures.flat();
}
