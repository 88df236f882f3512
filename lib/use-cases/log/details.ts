import { isAnyOf } from "@/db/bulk";
import { agents } from "@/db/schema";
import type { Receipt } from "@/db/types";
import type { EventView } from "@/lib/model/shapes/log";
import { spendAtOutcome } from "@/lib/runtime/meters/outcome-spend";
import { taskOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { sharedNames } from "@/lib/store/log/namesakes";
import { METERED_COLUMNS } from "@/lib/store/metered-agents";
import { reviewsOf } from "@/lib/store/requests";
import { groupBy, keyBy, unique } from "@/lib/util/collections";

function requestIdOf({ outcome, data }: EventView): string | null {
  return outcome && typeof data.requestId === "string" ? data.requestId : null;
}

/**
 * Adds what History shows beside an event and the log does not hold. An event keeps the name that it was written
 * with, since that is part of its hash. A task is never written to the log, so that a purge removes it.
 */
export async function withDetails(
  runtime: Runtime,
  page: EventView[],
  withTasks: boolean,
): Promise<EventView[]> {
  const { db } = runtime;
  const rows = await db
    .select({ ...METERED_COLUMNS, name: agents.name, issue: agents.issue })
    .from(agents)
    .where(isAnyOf(agents.id, unique(page.flatMap(({ agentId }) => agentId ?? []))));
  const agentsById = keyBy(rows, ({ id }) => id);
  const shared = await sharedNames(
    db,
    rows.map(({ name }) => name),
  );
  const requestIds = unique(page.flatMap((event) => requestIdOf(event) ?? []));
  const reviews = groupBy(
    requestIds.length > 0 ? await reviewsOf(db, requestIds) : [],
    ({ requestId }) => requestId,
  );
  return page.map((event) => {
    const agent = agentsById.get(event.agentId ?? "");
    if (!agent) return event;
    const stored = (event.data.receipt as Partial<Receipt> | undefined)?.spend;
    const spend = event.outcome && spendAtOutcome(runtime, agent, { ...event, stored });
    const task = event.outcome && withTasks && taskOf(runtime, agent);
    const comments = (reviews.get(requestIdOf(event) ?? "") ?? []).flatMap(({ userName, comment }) =>
      comment ? { by: userName, text: comment } : [],
    );
    return {
      ...event,
      ...(agent.name !== event.agentName && { currentName: agent.name }),
      ...(shared.has(agent.name) && { hasNamesake: true }),
      ...(agent.issue && { issue: agent.issue }),
      ...(spend && { spend }),
      ...(task && { task }),
      ...(comments.length > 0 && { comments }),
    };
  });
}
