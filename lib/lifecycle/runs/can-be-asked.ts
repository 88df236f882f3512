import type { AgentRow } from "@/db/schema";
import { cliArgumentsOf, isCliCommand } from "@/lib/backends/harnesses/cli-command";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { hasAdoptedCommand } from "./cli-state";
import { driverOf } from "./driver";

/** An agent CLI in its terminal interface, whose harness knows its input box. */
export function isConversational(runtime: Runtime, agent: AgentRow): boolean {
  const harness = runtime.harnesses.of(agent);
  if (!harness.prompt) return false;
  const looksInteractive = harness.isInteractive(cliArgumentsOf(harness, agent.command));
  if (isCliCommand(harness, agent.command)) return looksInteractive;
  // A script's command does not show how it runs the CLI. Until that is observed, a spawned script's arguments decide.
  return agent.cliState?.isInteractive ?? (!hasAdoptedCommand(agent) && looksInteractive);
}

export function whyCannotBeInterrupted(runtime: Runtime, agent: AgentRow): string | null {
  const hasKey = runtime.harnesses.of(agent).prompt?.interruptKeys.length;
  return whyCannotBeAsked(runtime, agent) ?? (hasKey ? null : "it has no key that ends a turn");
}

/** Why Curfew cannot ask the agent for anything, or null if it can. It is never woken to be asked. */
export function whyCannotBeAsked(runtime: Runtime, agent: AgentRow): string | null {
  if (agent.frozen) return "it is frozen";
  if (!isLive(agent)) return "it is not running";
  if (!runtime.harnesses.of(agent).prompt) return "it is a generic program";
  if (!isConversational(runtime, agent)) return "it is a one-off run, which takes no input";
  return driverOf(runtime, agent).terminal ? null : "its terminal is not Curfew's to type into";
}
