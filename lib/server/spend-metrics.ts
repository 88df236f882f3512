import { Counter, Gauge, Registry } from "prom-client";
import type { AgentRow } from "@/db/schema";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { storedUsageOfAll } from "@/lib/store/budgets";
import { viewAgents } from "@/lib/use-cases/agents/view";

const TOKEN_KINDS = {
  input: "inputTokens",
  output: "outputTokens",
  cache_read: "cacheReadTokens",
  cache_write: "cacheWriteTokens",
} as const;

/** No label names an agent, since each would stay in the scraper's store for good. */
export async function spendMetricsOf(runtime: Runtime, fleet: AgentRow[]): Promise<Registry> {
  const registry = new Registry();
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name,
    help,
    labelNames: ["workspace", ...labelNames],
    registers: [registry],
  });
  const tokens = new Counter(about("curfew_tokens_total", "Tokens that agents have used.", "model", "kind"));
  const cost = new Counter(
    about("curfew_cost_usd_total", "Their cost at list prices, where that is known.", "model"),
  );
  for (const row of await storedUsageOfAll(runtime.db)) {
    const labels = { workspace: row.workspace, model: row.model };
    const spend = runtime.meters.prices.spendOfModel(row.model, row);
    if (spend.costUsd !== null) cost.inc(labels, spend.costUsd);
    for (const [kind, field] of Object.entries(TOKEN_KINDS))
      if (spend[field] !== null) tokens.inc({ ...labels, kind }, spend[field]);
  }

  const rate = new Gauge(about("curfew_cost_usd_per_hour", "The present rate, over five minutes."));
  const alerts = new Gauge(about("curfew_alerts", "Agents that have an alert.", "kind"));
  for (const { workspace, spend, alerts: raised } of await viewAgents(runtime, fleet.filter(isLive))) {
    if (spend?.costUsdPerHour != null) rate.inc({ workspace }, spend.costUsdPerHour);
    for (const { kind } of raised) alerts.inc({ workspace, kind });
  }
  return registry;
}
