import type { AgentRow } from "@/db/schema";
import { endsMidTurn, lastEntriesOf } from "@/lib/lifecycle/runs/last-turns";
import type { Runtime } from "@/lib/runtime/runtime";
import { bestEffort } from "@/lib/util/wait";

/** It grants nothing: what was declined must be asked again. */
export const CARRY_ON =
  "This is Curfew, your supervisor. Your last turn was cut short because this session was stopped. Carry on with it. If a question or a permission was declined at that moment, ask again.";

const READ_MS = 5000;

/** For an agent that is not running: whether its last turn was left unfinished. */
export async function wasCutShort(runtime: Runtime, agent: AgentRow): Promise<boolean> {
  if (agent.phase === "hibernated") return agent.snapshot?.wasMidTurn ?? false;
  return endsMidTurn((await bestEffort(lastEntriesOf(runtime, agent), READ_MS)) ?? []);
}
