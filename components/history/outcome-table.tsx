import type { ReactNode } from "react";
import {
  actionOf,
  approvalOf,
  describeComments,
  describeDecision,
  durationOf,
  requesterOf,
} from "@/lib/model/outcome-facts";
import type { EventView } from "@/lib/model/shapes/log";
import { formatSpend } from "@/lib/model/spend";
import { formatDuration } from "@/lib/util/format";
import { Outcome } from "../operation/outcome";
import { SpendAmount } from "../spend/spend-amount";
import { Timestamp } from "../ui/text";
import { AgentCell, type Column, EventTable } from "./event-table";

function Decision({ event, lead }: { event: EventView; lead?: string }): ReactNode {
  const approval = approvalOf(event);
  const comments = describeComments(event);
  const decision = describeDecision(event);
  return (
    <div className="md:py-1">
      <p className="truncate" title={decision ?? undefined}>
        {approval && lead}
        <bdi className={approval?.kind === "override" ? "font-medium text-warn" : undefined}>{decision}</bdi>
      </p>
      {comments && (
        <p className="truncate text-faint text-xs" title={comments}>
          <bdi>{comments}</bdi>
        </p>
      )}
    </div>
  );
}

/** On a phone, the hidden columns are shown on a second line. */
function Subject({ event }: { event: EventView }): ReactNode {
  const requester = requesterOf(event);
  return (
    <div className="py-1 max-md:py-2">
      <AgentCell event={event} />
      {event.task && (
        <p className="truncate text-muted text-xs" title={event.task}>
          <bdi>{event.task}</bdi>
        </p>
      )}
      <div className="text-muted text-xs md:hidden">
        <p className="truncate">
          {actionOf(event)}
          {requester && ` by ${requester.actor.name}`} · <Timestamp at={event.at} withDay={false} />
          {event.spend && ` · ${formatSpend(event.spend)}`}
        </p>
        {event.data.requestId && <Decision event={event} lead="Approved by " />}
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
      {/* A rejection's summary repeats the column before, where there is room for that. */}
      <span className={outcome === "rejected" ? "text-faint lg:hidden" : "text-faint"}>
        {outcome === "succeeded" ? !reason && "None given" : summary}
      </span>
    </span>
  );
}

const COLUMNS: Column[] = [
  {
    title: "Agent",
    className: "md:w-[17%]",
    cell: (event) => <Subject event={event} />,
  },
  { title: "Action", className: "w-26 max-md:hidden", cell: actionOf },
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
    cell: (event) => {
      const requester = requesterOf(event);
      return (
        requester && (
          <>
            <bdi>{requester.actor.name}</bdi> <span className="text-faint text-xs">{requester.channel}</span>
          </>
        )
      );
    },
  },
  {
    title: "Approved by",
    className: "w-40 text-muted max-lg:hidden",
    cell: (event) => <Decision event={event} />,
  },
  {
    title: "Reason",
    className: "max-md:hidden",
    cell: (event) => <Why event={event} />,
  },
  {
    title: "Spent",
    className: "w-20 text-right max-md:hidden",
    cell: ({ spend }) => spend && <SpendAmount spend={spend} />,
  },
  {
    title: "Took",
    className: "w-18 text-right text-muted tabular-nums max-[1400px]:hidden",
    cell: (event) => {
      const duration = durationOf(event);
      return duration !== null && formatDuration(duration);
    },
  },
  {
    title: "When",
    className: "w-40 text-right text-muted max-md:hidden",
    cell: ({ at }) => <Timestamp at={at} />,
  },
];

export function OutcomeTable({ events }: { events: EventView[] }): ReactNode {
  return <EventTable label="Stops and pauses" columns={COLUMNS} events={events} />;
}
