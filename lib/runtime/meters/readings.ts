import type { AgentRow } from "@/db/schema";
import type { UsageByModel } from "@/db/types";
import { isLive } from "@/lib/model/phases";
import type { Spend } from "@/lib/model/shapes/spend";
import { sumSpend } from "@/lib/model/spend";
import { type Descendant, descendantsWithUsage } from "@/lib/store/spend";
import { groupBy, sumBy } from "@/lib/util/collections";
import type { Runtime } from "../runtime";
import type { MeterReading } from "./meter";

type MeteredAgent = Omit<Descendant, "parentId">;

const sizeOf = (usage: UsageByModel): number =>
  sumBy(Object.values(usage), (used) => used.costUsd + used.inputTokens + used.outputTokens);

/** Usage only grows. Another replica may have stored more than it last told this one, as it does before a freeze. */
function notBehind(mirrored: MeterReading | undefined, { metered }: MeteredAgent): MeterReading | undefined {
  const isBehind = mirrored && metered && sizeOf(metered.usage) > sizeOf(mirrored.usage);
  return isBehind ? { ...mirrored, usage: metered.usage } : mirrored;
}

/** The latest that is known, on any replica. It reads no table. */
export function meterReadingOf({ meters }: Runtime, agent: MeteredAgent): MeterReading {
  const latest =
    meters.find(agent.id)?.reading(Date.now(), agent.frozen) ??
    notBehind(meters.mirrored.get(agent.id), agent);
  if (latest && isLive(agent)) return agent.frozen ? { ...latest, costUsdPerHour: 0 } : latest;
  const { usage = {}, model = null } = latest ?? meters.newestOf(agent) ?? {};
  return {
    usage,
    model,
    task: latest?.task ?? agent.askedTask,
    costUsdPerHour: 0,
    alerts: [],
    planWindows: [],
    subagents: [],
  };
}

export function spendOf(runtime: Runtime, agent: MeteredAgent): Spend | null {
  const { usage, costUsdPerHour } = meterReadingOf(runtime, agent);
  return runtime.meters.prices.spendOf(usage, costUsdPerHour);
}

/** As it reported it, or else from its conversation. */
export function taskOf(
  { meters }: Runtime,
  agent: Pick<AgentRow, "id" | "task" | "askedTask">,
): string | null {
  return agent.task ?? (meters.find(agent.id) ?? meters.mirrored.get(agent.id))?.task ?? agent.askedTask;
}

/** Makes a function that sums the spend of everything below an agent. `descendants` is from `descendantsWithUsage`. */
export function spendBelow(runtime: Runtime, descendants: Descendant[]): (agentId: string) => Spend | null {
  const children = groupBy(descendants, ({ parentId }) => parentId);
  const sums = new Map<string, Spend | null>();
  const below = (id: string): Spend | null => {
    if (!sums.has(id))
      sums.set(
        id,
        sumSpend((children.get(id) ?? []).flatMap((child) => [spendOf(runtime, child), below(child.id)])),
      );
    return sums.get(id) ?? null;
  };
  return below;
}

export async function loadSpendBelow(
  runtime: Runtime,
  agents: Pick<AgentRow, "id">[],
): Promise<(agentId: string) => Spend | null> {
  return spendBelow(
    runtime,
    await descendantsWithUsage(
      runtime.db,
      agents.map(({ id }) => id),
    ),
  );
}
