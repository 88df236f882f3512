import type { ReactNode } from "react";
import type { EventView } from "@/lib/model/shapes/log";
import { Name, Timestamp } from "../ui/text";
import { AgentCell, type Column, EventTable } from "./event-table";

const COLUMNS: Column[] = [
  { title: "No.", className: "w-16 text-faint text-xs tabular-nums", cell: ({ seq }) => seq },
  { title: "When", className: "w-40 text-muted max-md:hidden", cell: ({ at }) => <Timestamp at={at} /> },
  {
    title: "Event",
    className: "text-xs md:w-48",
    cell: ({ type, summary }) => (
      <>
        <Name>{type}</Name>
        <bdi className="block truncate pb-1 text-muted md:hidden">{summary}</bdi>
      </>
    ),
  },
  {
    title: "Agent",
    className: "md:w-[18%]",
    cell: (event) => <AgentCell event={event} />,
  },
  {
    title: "By",
    className: "w-36 max-lg:hidden",
    cell: ({ actor, channel }) => (
      <>
        <bdi>{actor.name}</bdi> <span className="text-faint text-xs">{channel}</span>
      </>
    ),
  },
  {
    title: "What happened",
    className: "text-muted max-md:hidden",
    cell: ({ type, summary, reason }) => (
      <span title={[summary, reason].filter(Boolean).join("\n")}>
        <bdi className={type === "request.overridden" ? "font-medium text-warn" : undefined}>{summary}</bdi>{" "}
        {reason && !type.startsWith("step.") && (
          <q className="text-faint">
            <bdi>{reason}</bdi>
          </q>
        )}
      </span>
    ),
  },
];

export function LogTable({ events }: { events: EventView[] }): ReactNode {
  return <EventTable label="All events" columns={COLUMNS} events={events} />;
}
