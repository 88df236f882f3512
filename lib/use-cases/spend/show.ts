import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { type AgentRow, agents, type SpendRow } from "@/db/schema";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { authorize } from "@/lib/model/authorize";
import type { Spend, SpendReport } from "@/lib/model/shapes/spend";
import { dearestFirst, sumSpend } from "@/lib/model/spend";
import { SPEND_GROUPS } from "@/lib/model/spend-groups";
import { QUARTER_MS } from "@/lib/runtime/meters/meter";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Context } from "@/lib/runtime/runtime";
import { ownTimeZone } from "@/lib/util/clock";
import { groupBy, keyBy, unique } from "@/lib/util/collections";
import { label, parseInput, plainText, timeInput } from "@/lib/util/parse";

export const spendSchema = z.object({
  since: timeInput("start")
    .optional()
    .describe("By default, the start of today. It is rounded down to a quarter of an hour."),
  by: z.enum([...SPEND_GROUPS, "hour", "quarter"]).default("agent"),
  workspace: label.optional(),
  agentId: plainText(100).optional(),
});

type Spender = Pick<AgentRow, "id" | "name" | "issue" | "workspace">;
type Grouping = SpendReport["by"];

/** In the server's time zone. */
function startOfDay(time: Date): Date {
  return new Date(time.getFullYear(), time.getMonth(), time.getDate());
}

const twoDigits = (value: number): string => String(value).padStart(2, "0");
const dayOf = (at: Date): string =>
  `${at.getFullYear()}-${twoDigits(at.getMonth() + 1)}-${twoDigits(at.getDate())}`;

const KEYS: Record<Grouping, (agent: Spender, row: Pick<SpendRow, "model" | "at">) => string | null> = {
  agent: ({ id }) => id,
  issue: ({ issue }) => issue,
  workspace: ({ workspace }) => workspace,
  model: (_, { model }) => model || null,
  day: (_, { at }) => dayOf(at),
  hour: (_, { at }) => new Date(at.getTime() - at.getMinutes() * 60_000).toISOString(),
  quarter: (_, { at }) => at.toISOString(),
};

export async function showSpend(ctx: Context, input: unknown): Promise<SpendReport> {
  authorize(ctx, "list agents");
  const { runtime } = ctx;
  const { by, agentId, ...asked } = parseInput(spendSchema, input);
  const workspace = ctx.workspace ?? asked.workspace;
  const start = (asked.since ?? startOfDay(new Date())).getTime();
  const since = new Date(start - (start % QUARTER_MS));
  const all = await runtime.meters.rows({ since, agentIds: agentId ? [agentId] : undefined });
  const spenders = keyBy(
    await runtime.db
      .select({ id: agents.id, name: agents.name, issue: agents.issue, workspace: agents.workspace })
      .from(agents)
      .where(isAnyOf(agents.id, unique(all.map((row) => row.agentId)))),
    ({ id }) => id,
  );
  const rows = all.flatMap((row) => {
    const agent = spenders.get(row.agentId);
    return agent && agent.workspace === (workspace ?? agent.workspace)
      ? [{ agent, row, key: KEYS[by](agent, row) }]
      : [];
  });

  const rates = new Map<string | null, number>();
  const counted = new Set(rows.map(({ agent }) => agent.id));
  for (const agent of (await presentAgents(runtime)).filter(({ id }) => counted.has(id))) {
    const { model, costUsdPerHour } = meterReadingOf(runtime, agent);
    const key = KEYS[by](agent, { model: model ?? "", at: new Date(Date.now() - (Date.now() % QUARTER_MS)) });
    rates.set(key, (rates.get(key) ?? 0) + costUsdPerHour);
  }

  const groups = [...groupBy(rows, ({ key }) => key)].map(([key, some]) => {
    const spend = sumSpend(
      some.map(({ row }) => runtime.meters.prices.spendOfModel(row.model, row)),
    ) as Spend;
    return {
      key,
      name: (by === "agent" ? some[0]?.agent.name : key) ?? (by === "issue" ? "No issue" : "Unknown model"),
      spend: { ...spend, costUsdPerHour: spend.costUsd === null ? null : (rates.get(key) ?? 0) },
    };
  });
  groups.sort((a, b) =>
    ["day", "hour", "quarter"].includes(by) ? a.name.localeCompare(b.name) : dearestFirst(a.spend, b.spend),
  );
  return {
    since: since.toISOString(),
    timeZone: ownTimeZone(),
    by,
    total: sumSpend(groups.map(({ spend }) => spend)),
    groups,
  };
}
