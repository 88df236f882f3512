import { approvalOf, describeComments, durationOf, rejecterOf, requesterOf } from "@/lib/model/outcome-facts";
import type { EventView } from "@/lib/model/shapes/log";
import { totalTokens } from "@/lib/model/spend";
import { describeApproval } from "@/lib/model/wording";

type Value = string | number | boolean | null | undefined;

/** What History's table shows beyond an event's own fields. Scripts rely on the order, so add only at the end. */
const FIELDS: Record<string, (event: EventView) => Value> = {
  askedBy: (event) => requesterOf(event)?.actor.name,
  askedVia: (event) => requesterOf(event)?.channel,
  approvedBy: (event) => describeApproval(approvalOf(event)),
  rejectedBy: (event) => rejecterOf(event)?.name,
  comments: describeComments,
  durationMs: durationOf,
  costUsd: ({ spend }) => spend?.costUsd,
  costIsEstimate: ({ spend }) => (spend?.costUsd == null ? null : spend.isEstimate),
  tokens: ({ spend }) => spend && totalTokens(spend),
  currentName: ({ currentName }) => currentName,
  issue: ({ issue }) => issue,
  task: ({ task }) => task,
};

export const TABLE_FIELDS = Object.keys(FIELDS);

export function tableFieldsOf(event: EventView): Record<string, Value> {
  return Object.fromEntries(Object.entries(FIELDS).map(([name, read]) => [name, read(event)]));
}
