import type { Spend } from "@/lib/model/shapes/spend";
import type { MeteredRow } from "@/lib/store/metered-agents";
import type { Runtime } from "../runtime";
import { spendOf } from "./readings";

/**
 * What an agent had spent when an operation ended, or when it exited, for which `verb` is null. Its last records are read just after
 * it has died, so an end shows its total and not the figure that was stored.
 */
export function spendAtOutcome(
  runtime: Runtime,
  agent: MeteredRow,
  { verb, outcome, stored }: { verb: string | null; outcome: string | null; stored?: Spend },
): Spend | null {
  const isEnd = verb === null || (verb.endsWith("kill") && outcome === "succeeded");
  return isEnd ? spendOf(runtime, agent) : (stored ?? null);
}
