import { and, eq, gt, isNotNull, isNull, ne, or } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import type { Others } from "@/lib/backends/drivers/contract";
import { purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isLive } from "@/lib/model/phases";
import { listSome } from "@/lib/util/format";
import type { StepContext } from "./step";

function neighboursOf({ runtime, agent }: StepContext): Promise<AgentRow[]> {
  const isPresent = or(
    isNull(agents.endedAt),
    isNotNull(agents.handle),
    gt(agents.survivors, 0),
    eq(agents.uncopied, true),
  );
  return runtime.db
    .select()
    .from(agents)
    .where(and(eq(agents.backend, agent.backend), ne(agents.id, agent.id), isPresent));
}

const needsMachine = (agent: AgentRow): boolean =>
  isLive(agent) || agent.handle !== null || agent.survivors > 0 || agent.uncopied;

/** Lets the backend stop or delete the container or machine. Returns what it did. */
export async function retire(context: StepContext): Promise<string | null> {
  const { runtime, operation, agent } = context;
  let neighbours: AgentRow[] = [];
  const others = async (): Promise<Others> => {
    neighbours = await neighboursOf(context);
    return neighbours.some(needsMachine) ? "live" : neighbours.length > 0 ? "stopped" : "none";
  };
  const place = await driverOf(runtime, agent).hosting?.retire?.(runOf(agent), {
    purpose: purposeOf(operation.verb),
    others,
  });
  const uncopied = neighbours.filter((other) => other.uncopied && !other.handle).map(({ name }) => name);
  return place && uncopied.length > 0
    ? `${place} The work of ${listSome(uncopied)} is in no copy yet; a kill copies it, or asks to accept the loss.`
    : (place ?? null);
}
