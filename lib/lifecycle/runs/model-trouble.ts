import type { AgentRow } from "@/db/schema";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";

/** Why its model would not answer just now, as a clause, or null. */
export function modelTroubleOf(runtime: Runtime, agent: AgentRow): string | null {
  const { alerts } = meterReadingOf(runtime, agent);
  if (alerts.some(({ kind }) => kind === "rate-limited")) return "it is rate-limited";
  return alerts.some(({ kind }) => kind === "failing") ? "its calls to the model are failing" : null;
}

export function loopingSince(runtime: Runtime, agent: AgentRow): Date | null {
  const alert = meterReadingOf(runtime, agent).alerts.find(({ kind }) => kind === "looping");
  return alert ? new Date(alert.since) : null;
}
