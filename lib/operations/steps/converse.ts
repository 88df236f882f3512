import type { AgentRow } from "@/db/schema";
import { isLive } from "@/lib/agents/phases";
import type { StepContext, StepResult } from "../step";

function whyCannotBeAsked(agent: AgentRow): string {
  if (agent.frozen) return "it is frozen";
  if (!isLive(agent)) return "it is not running";
  return agent.harness === "generic" ? "it is a generic program" : `Curfew does not talk to ${agent.harness}`;
}

export async function saveState({ agent }: StepContext): Promise<StepResult> {
  return { status: "skipped", detail: `No handoff was asked for, because ${whyCannotBeAsked(agent)}.` };
}

export async function warn({ agent }: StepContext): Promise<StepResult> {
  return { status: "skipped", detail: `It was not warned, because ${whyCannotBeAsked(agent)}.` };
}
