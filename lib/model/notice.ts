import type { NoticeTopic } from "@/db/types";
import type { EventView } from "./shapes/log";

/** What people are told of an event, in the browser and through webhooks. */
export interface Notice {
  topic: NoticeTopic;
  type: string;
  title: string;
  text: string;
  reason: string | null;
  /** The dashboard's page for it. */
  path: string;
  at: string;
  /** The sequence number of its event in the lifecycle log. Null for a test notice. */
  seq: number | null;
  actor: EventView["actor"];
  workspace: string | null;
  agentId: string | null;
  agentName: string | null;
  operationId: string | null;
  requestId: string | null;
  demo: boolean;
}

type Event = Omit<EventView, "hash">;

const REQUEST_TITLES: Record<string, string> = {
  "request.opened": "Approval needed",
  "request.reminded": "Still waiting for approval",
  "request.approved": "Request approved",
  "request.overridden": "Approval overridden",
  "request.rejected": "Request rejected",
  "request.expired": "Request expired",
  "request.cancelled": "Request cancelled",
};

const ALERT_TITLES: Record<string, string> = {
  looping: "is looping",
  "rate-limited": "is rate-limited",
  failing: "is failing",
  "budget.warned": "is near its budget",
  "budget.reached": "is over budget",
};

function headline({
  type,
  agentName,
  agentId,
  operationId,
  verb,
  workspace,
  data,
}: Event): Pick<Notice, "topic" | "title" | "path"> | null {
  const title = REQUEST_TITLES[type];
  if (title)
    return {
      topic: "requests",
      title: `${title}: ${verb} ${agentName ?? "of several agents"}`,
      path: `/approvals/${data.requestId}`,
    };
  if (type === "attention.requested")
    return { topic: "attention", title: `${agentName} needs you`, path: `/agents/${agentId}` };
  const trouble = ALERT_TITLES[type === "alert.raised" ? String(data.kind) : type];
  if (trouble)
    return agentId
      ? { topic: "alerts", title: `${agentName} ${trouble}`, path: `/agents/${agentId}` }
      : { topic: "alerts", title: `The workspace ${workspace} ${trouble} for today`, path: "/" };
  const path = `/operations/${operationId}`;
  // A parent that is blocked by its child would say the same thing twice.
  if (type === "operation.blocked" && data.needsPerson && data.blockedOn !== "children")
    return { topic: "attention", title: `${agentName} needs you: its ${verb} is blocked`, path };
  if (type === "schedule.warned")
    return { topic: "attention", title: `Curfew at ${data.time}`, path: "/settings/schedules" };
  if (type === "offline.recorded")
    return { topic: "attention", title: "Agents were stopped or resumed offline", path: "/history" };
  const survivors = (data.receipt as { survivors?: unknown[] } | undefined)?.survivors ?? [];
  if (type === "operation.failed" && survivors.length > 0)
    return { topic: "survivors", title: `The ${verb} of ${agentName} left survivors`, path };
  if (type === "operation.failed" && data.isUnattended)
    return { topic: "attention", title: `The scheduled ${verb} of ${agentName} failed`, path };
  return null;
}

export function noticeOf(event: Event): Notice | null {
  const found = headline(event);
  if (!found) return null;
  const {
    type,
    summary: text,
    reason,
    at,
    seq,
    actor,
    workspace,
    agentId,
    agentName,
    operationId,
    demo,
    data,
  } = event;
  return {
    ...found,
    type,
    text,
    reason,
    at,
    seq,
    actor,
    workspace,
    agentId,
    agentName,
    operationId,
    demo,
    requestId: (data.requestId as string | undefined) ?? null,
  };
}
