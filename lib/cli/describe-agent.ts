import type { AgentView } from "@/lib/model/shapes/agents";
import type { Alert } from "@/lib/model/shapes/spend";
import { describeSpend, formatRate } from "@/lib/model/spend-wording";
import { ALERT_WORDS } from "@/lib/model/status";
import { shortTask } from "@/lib/model/task";
import { oneLine } from "@/lib/util/terminal-text";
import { formatTime, print, yellow } from "./output";

export function describeAlert({ kind, detail, until }: Alert): string {
  return `${ALERT_WORDS[kind]}${until ? ` until ${formatTime(until)}` : ""}. ${detail}`;
}

/** So that nobody stops the wrong agent. */
export function printTaskAndSpend({
  task,
  spend,
  alerts,
}: Pick<AgentView, "task" | "spend" | "alerts">): void {
  if (task) print(`  Task: ${oneLine(shortTask(task))}`);
  if (spend) print(`  Spent: ${[describeSpend(spend), formatRate(spend)].filter(Boolean).join(", now ")}`);
  for (const alert of alerts) print(`  ${yellow("!")} ${oneLine(describeAlert(alert))}`);
}
