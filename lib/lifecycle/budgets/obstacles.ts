import type { AgentRow } from "@/db/schema";
import type { Budget } from "@/db/types";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { recordingCliOf, transcriptsOf } from "@/lib/lifecycle/runs/transcripts";
import { usedOf } from "@/lib/model/budget";
import { isLive } from "@/lib/model/phases";
import type { Spend } from "@/lib/model/shapes/spend";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { listSome } from "@/lib/util/format";

/** A budget only ever freezes. Stopping an agent instead could lose its work, and nobody has approved that. */
export function whyNoFreeze(runtime: Runtime, agent: AgentRow): string | null {
  const driver = driverOf(runtime, agent);
  return isLive(agent) || !driver.freezer ? whyUnfreezable(driver, runOf(agent)) : null;
}

/** The models that it has used and that have no price. */
export function unpricedModelsOf(runtime: Runtime, agent: Parameters<typeof meterReadingOf>[1]): string[] {
  return Object.entries(meterReadingOf(runtime, agent).usage)
    .filter(([model, used]) => runtime.meters.prices.spendOfModel(model, used).costUsd === null)
    .map(([model]) => model || "its model");
}

export function noPriceFor(models: string[]): string {
  const which = models.length > 0 ? listSome(models, 3) : "its model";
  return `No price is known for ${which}. Add one under prices in config.yaml, or give the budget in tokens.`;
}

/** Why a budget in this unit would never stop the agent. `spend` is what counts against it. */
export function whyNotEnforced(
  runtime: Runtime,
  agent: AgentRow,
  unit: Budget["unit"],
  spend: Spend | null,
): string | null {
  if (!spend && !(recordingCliOf(runtime, agent) && transcriptsOf(runtime, agent)))
    return "Nothing that it uses can be measured: Curfew reads no transcript of it, and it has reported no usage with `curfew report`.";
  if (spend && usedOf(unit, spend) === null)
    return unit === "usd"
      ? noPriceFor(unpricedModelsOf(runtime, agent))
      : "Only its cost is known, and not its tokens. Give the budget in dollars.";
  const obstacle = whyNoFreeze(runtime, agent);
  return obstacle && `It cannot be frozen, so at the limit Curfew only raises an alert. ${obstacle}`;
}
