import { plural } from "@/lib/util/format";
import type { AgentView } from "./shapes/agents";
import type { Alert } from "./shapes/spend";
import type { WorkSummary } from "./shapes/work";
import { VERB_WORDS } from "./wording";

export type StatusKey =
  | Alert["kind"]
  | "working"
  | "idle"
  | "waiting"
  | "unread"
  | "unresponsive"
  | "unknown"
  | "starting"
  | "changing"
  | "blocked"
  | "survivors"
  | "paused"
  | "hibernated"
  | "interrupted"
  | "dismissed"
  | "terminated"
  | "exited";

interface Status {
  key: StatusKey;
  word: string;
}

/** The most pressing first. */
export const ALERT_WORDS: Record<Alert["kind"], string> = {
  "over-budget": "Over budget",
  failing: "Failing",
  looping: "Looping",
  "rate-limited": "Rate-limited",
};

const WORDS = {
  working: "Working",
  idle: "Idle",
  waiting: "Needs you",
  unread: "Finished, unread",
  unresponsive: "Unresponsive",
  unknown: "Unknown",
  starting: "Starting",
  paused: "Paused",
  hibernated: "Hibernated",
  interrupted: "Interrupted",
  dismissed: "Off the fleet",
  terminated: "Terminated",
  exited: "Exited",
  ...ALERT_WORDS,
};

/** The alert that stands in for its status. A question, or a pause by somebody, matters more than any but the budget's. */
export function leadingAlertOf({ alerts, phase, activity }: AgentView): Alert | undefined {
  const kinds =
    phase === "running" && activity !== "waiting"
      ? Object.keys(ALERT_WORDS)
      : phase === "paused"
        ? ["over-budget"]
        : [];
  return kinds.flatMap((kind) => alerts.filter((alert) => alert.kind === kind))[0];
}

/** Phase, activity, alerts and any operation under way, as the one thing that an operator should know first. */
export function statusOf(agent: AgentView): Status {
  const { phase, activity, operation, survivors, interrupted, dismissed } = agent;
  if (operation?.needsPerson) return { key: "blocked", word: `${VERB_WORDS[operation.verb].label} blocked` };
  if (operation?.blockedOn === "turn")
    return { key: "changing", word: `${VERB_WORDS[operation.verb].label} after turn` };
  if (operation) return { key: "changing", word: `${VERB_WORDS[operation.verb].doing}…` };
  if (survivors > 0)
    return {
      key: "survivors",
      word: phase === "exited" ? `Exited, ${survivors} left` : plural(survivors, "survivor"),
    };
  const key =
    (interrupted && "interrupted") ||
    (dismissed && "dismissed") ||
    leadingAlertOf(agent)?.kind ||
    (agent.unread && "unread") ||
    (phase === "running" ? activity : phase);
  return { key, word: WORDS[key] };
}

export function needsPerson(agent: AgentView): boolean {
  return ["waiting", "unread", "blocked", "survivors"].includes(statusOf(agent).key);
}

export function describeWork(work: WorkSummary | null): string | null {
  if (!work) return null;
  if (work.underWay) return `${work.underWay} under way`;
  if (work.fileCount > 0) return `${work.fileCount} uncommitted`;
  return work.unpushed ? `${work.unpushed} unpushed` : "clean";
}

export function describeInterrupted(count: number): string {
  return `${plural(count, "agent was", "agents were")} running before the restart.`;
}
