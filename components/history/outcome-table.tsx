import type { ReactNode } from "react";
import type { Approval } from "@/db/types";
import type { EventView } from "@/lib/model/shapes/log";
import { formatSpend } from "@/lib/model/spend";
import { describeApproval, VERB_WORDS } from "@/lib/model/wording";
import type { Origin } from "@/lib/store/log/append";
import { formatDuration } from "@/lib/util/format";
import { Outcome } from "../operation/outcome";
import { SpendAmount } from "../spend/spend-amount";
import { Timestamp } from "../ui/text";
import { AgentCell, type Column, EventTable } from "./event-table";

function howOf({ verb }: EventView): string {
  return verb ? VERB_WORDS[verb].label : "Outside Curfew";
}

/** The event's own actor is whoever ended the operation, who may not be the requester. */
function requesterOf(event: EventView): Origin {
  return (event.data.requestedBy as Origin | undefined) ?? event;
}

function Decider({ event: { data, outcome, actor } }: { event: EventView }): ReactNode {
  const approval = (data.approval ?? null) as Approval | null;
  const rejecter = outcome === "rejected" && actor;
  return (
    <bdi className={approval?.kind === "override" ? "font-medium text-warn" : undefined}>
      {rejecter ? `Rejected by ${rejecter.name}` : describeApproval(approval)}
    </bdi>
  );
}

/** On a phone, the hidden columns are shown on a second line. */
function Subject({ event, hasNamesake }: { event: EventView; hasNamesake: boolean }): ReactNode {
  return (
    <div className="py-1 max-md:py-2">
      <AgentCell event={event} hasNamesake={hasNamesake} />
      {event.task && (
        <p className="truncate text-muted text-xs" title={event.task}>
          <bdi>{event.task}</bdi>
        </p>
      )}
      <div className="text-muted text-xs md:hidden">
        <p className="truncate">
          {howOf(event)}
          {event.verb && ` by ${requesterOf(event).actor.name}`} · <Timestamp at={event.at} withDay={false} />
          {event.spend && ` · ${formatSpend(event.spend)}`}
        </p>
        <p className="truncate">
          {event.data.approval && event.data.requestId && "Approved by "}
          {event.data.requestId && <Decider event={event} />}
        </p>
        {event.reason && (
          <p className="truncate text-faint">
            <bdi>{event.reason}</bdi>
          </p>
        )}
      </div>
    </div>
  );
}

/** Where things did not go as asked, what happened matters as much as why it was asked for. */
function Why({ event: { reason, summary, outcome } }: { event: EventView }): ReactNode {
  return (
    <span title={[reason, summary].filter(Boolean).join("\n")}>
      {reason && <bdi className="mr-2">{reason}</bdi>}
      <span className="text-faint">{outcome === "succeeded" ? !reason && "None given" : summary}</span>
    </span>
  );
}

const COLUMNS: Column[] = [
  {
    title: "Agent",
    className: "md:w-[19%]",
    cell: (event, hasNamesake) => <Subject event={event} hasNamesake={hasNamesake} />,
  },
  { title: "How", className: "w-30 max-md:hidden", cell: howOf },
  {
    title: "Outcome",
    className: "w-30",
    cell: ({ outcome }) =>
      outcome && (
        <div className="flex">
          <Outcome standing={outcome} />
        </div>
      ),
  },
  {
    title: "Asked by",
    className: "w-40 max-md:hidden",
    cell: (event) =>
      event.verb && (
        <>
          <bdi>{requesterOf(event).actor.name}</bdi>{" "}
          <span className="text-faint text-xs">{requesterOf(event).channel}</span>
        </>
      ),
  },
  {
    title: "Approved by",
    className: "w-40 text-muted max-lg:hidden",
    cell: (event) => <Decider event={event} />,
  },
  {
    title: "Reason",
    className: "max-md:hidden",
    cell: (event) => <Why event={event} />,
  },
  {
    title: "Spent",
    className: "w-24 text-right max-md:hidden",
    cell: ({ spend }) => spend && <SpendAmount spend={spend} />,
  },
  {
    title: "Took",
    className: "w-18 text-right text-muted tabular-nums max-xl:hidden",
    cell: ({ data }) => typeof data.durationMs === "number" && formatDuration(data.durationMs),
  },
  {
    title: "When",
    className: "w-36 text-right text-muted max-md:hidden",
    cell: ({ at }) => <Timestamp at={at} />,
  },
];

export function OutcomeTable({ events }: { events: EventView[] }): ReactNode {
  return <EventTable label="Terminations and holds" columns={COLUMNS} events={events} />;
}
