import type { Actor, Approval, Channel } from "@/db/types";
import type { EventView } from "./shapes/log";
import { describeApproval, VERB_WORDS } from "./wording";

// What a row of History says. The table, the command line and the exports all read it here.

export const NO_VERB = "Outside Curfew";

export function actionOf({ verb }: EventView): string {
  return verb ? VERB_WORDS[verb].label : NO_VERB;
}

/** The event's own actor is whoever ended the operation, who may not be the requester. */
export function requesterOf(event: EventView): { actor: Actor; channel: Channel } | null {
  if (!event.outcome || !event.verb) return null;
  return (event.data.requestedBy as { actor: Actor; channel: Channel } | undefined) ?? event;
}

export function approvalOf({ outcome, data }: EventView): Approval | null {
  return (outcome && (data.approval as Approval | undefined)) ?? null;
}

export function rejecterOf({ outcome, actor }: EventView): Actor | null {
  return outcome === "rejected" ? actor : null;
}

export function describeDecision(event: EventView): string | null {
  const rejecter = rejecterOf(event);
  return rejecter ? `Rejected by ${rejecter.name}` : describeApproval(approvalOf(event));
}

/** Such as "dana: go ahead; lee: agreed". An override's reason counts as its comment. */
export function describeComments(event: EventView): string | null {
  const approval = approvalOf(event);
  const override =
    approval?.kind === "override" && approval.reason ? [{ by: approval.by.name, text: approval.reason }] : [];
  return [...(event.comments ?? []), ...override].map(({ by, text }) => `${by}: ${text}`).join("; ") || null;
}

export function durationOf({ outcome, data }: EventView): number | null {
  return outcome && typeof data.durationMs === "number" ? data.durationMs : null;
}

export const ID_TAG_LENGTH = 4;

/** The end of an agent's id, which tells it from others of its name. */
export function idTag(agentId: string): string {
  return agentId.slice(-ID_TAG_LENGTH);
}
