import type { AgentRow } from "@/db/schema";
import type { Budget } from "@/db/types";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isResumable, wouldRegainRights } from "@/lib/lifecycle/runs/resume-plan";
import { recordingCliOf, transcriptsOf } from "@/lib/lifecycle/runs/transcripts";
import { usedOf } from "@/lib/model/budget";
import { isLive } from "@/lib/model/phases";
import type { Spend } from "@/lib/model/shapes/spend";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { listSome } from "@/lib/util/format";
import type { Ledger } from "./ledger";

/** A known conversation is not enough: a script or a one-off run would start from the beginning. */
function comesBackInConversation(runtime: Runtime, agent: AgentRow): boolean {
  if (agent.wakeObstacle || !agent.conversation || !driverOf(runtime, agent).isLocal) return false;
  return isResumable(runtime, agent) && !wouldRegainRights(runtime, agent);
}

function whyNotStopped(runtime: Runtime, agent: AgentRow, { guarded }: Ledger): string | null {
  if (!comesBackInConversation(runtime, agent)) return "Stopping it instead could lose its work.";
  return guarded.has(agent.workspace)
    ? "Stopping it instead needs approval, as a hibernate does here."
    : null;
}

/** Where a freeze would not hold, a budget stops only a CLI that comes back in its conversation, and needs no approval to. */
export function whyNoPause(runtime: Runtime, agent: AgentRow, ledger: Ledger): string | null {
  const driver = driverOf(runtime, agent);
  const noFreeze = isLive(agent) || !driver.freezer ? whyUnfreezable(driver, runOf(agent)) : null;
  const noStop = noFreeze && whyNotStopped(runtime, agent, ledger);
  return noStop && `${noFreeze} ${noStop}`;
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
  ledger: Ledger,
): string | null {
  if (!spend && !(recordingCliOf(runtime, agent) && transcriptsOf(runtime, agent)))
    return "Nothing that it uses can be measured: Curfew reads no transcript of it, and it has reported no usage with `curfew report`.";
  if (spend && usedOf(unit, spend) === null)
    return unit === "usd"
      ? noPriceFor(unpricedModelsOf(runtime, agent))
      : "Only its cost is known, and not its tokens. Give the budget in dollars.";
  const obstacle = whyNoPause(runtime, agent, ledger);
  return obstacle && `It cannot be frozen, so at the limit Curfew only raises an alert. ${obstacle}`;
}
