import type { ReactNode } from "react";
import type { EventView } from "@/lib/log/list";
import { Moment, Name } from "../ui/text";
import { AgentCell, type Column, EventTable } from "./event-table";

const COLUMNS: Column[] = [
  { title: "No.", className: "w-16 text-faint text-xs tabular-nums", cell: ({ seq }) => seq },
  { title: "When", className: "w-34 text-muted max-md:hidden", cell: ({ at }) => <Moment at={at} /> },
  { title: "Event", className: "text-xs md:w-44", cell: ({ type }) => <Name>{type}</Name> },
  { title: "Agent", className: "md:w-[18%]", cell: (event) => <AgentCell event={event} /> },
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
    cell: ({ summary }) => <bdi title={summary}>{summary}</bdi>,
  },
];

export function LogTable({ events }: { events: EventView[] }): ReactNode {
  return <EventTable label="Lifecycle log" columns={COLUMNS} events={events} />;
}
