import clsx from "clsx";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { EventView } from "@/lib/model/shapes/log";
import { groupBy } from "@/lib/util/collections";
import { Name, Tag } from "../ui/text";

export interface Column {
  title: string;
  className: string;
  /** `hasNamesake`: another agent in the table has the same name. */
  cell(event: EventView, hasNamesake: boolean): ReactNode;
}

/** The page of its request or operation, or else of its agent. */
function pageOf({ type, operationId, agentId, data }: EventView): string | null {
  if (type.startsWith("request.")) return `/approvals/${data.requestId}`;
  if (!operationId && data.batchId) return `/batches/${data.batchId}`;
  if (operationId) return `/operations/${operationId}`;
  return agentId && `/agents/${agentId}`;
}

const nameOf = ({ currentName, agentName }: EventView): string | null => currentName ?? agentName;

export function AgentCell({ event, hasNamesake }: { event: EventView; hasNamesake: boolean }): ReactNode {
  const href = pageOf(event);
  if (!href) return null;
  const name = nameOf(event);
  return (
    <div className="flex items-center gap-1.5">
      <Link
        prefetch={false}
        href={href}
        title={event.currentName ? `${name}, then called ${event.agentName}` : (name ?? undefined)}
        className="truncate font-medium hover:underline"
      >
        {name ? <Name>{name}</Name> : "Several"}
      </Link>
      {hasNamesake && <Tag>{event.agentId?.slice(-4)}</Tag>}
      {event.demo && <Tag>demo</Tag>}
    </div>
  );
}

export function EventTable({
  label,
  columns,
  events,
}: {
  label: string;
  columns: Column[];
  events: EventView[];
}): ReactNode {
  const router = useRouter();
  const byName = groupBy(events, nameOf);
  const hasNamesake = (event: EventView): boolean =>
    byName.get(nameOf(event))?.some(({ agentId }) => agentId !== event.agentId) ?? false;
  return (
    <table
      aria-label={label}
      className="w-full table-fixed [&_tr>*]:truncate [&_tr>*]:pr-3 [&_tr>:first-child]:pl-4"
    >
      <thead>
        <tr className="h-8 text-left text-faint text-xs">
          {columns.map(({ title, className }) => (
            <th key={title} scope="col" className={clsx("font-medium text-faint! text-xs", className)}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {events.map((event) => {
          const href = pageOf(event);
          return (
            // The agent's name is the row's link for the keyboard.
            <tr
              key={event.seq}
              onClick={({ target }) =>
                href &&
                !(target as Element).closest("a") &&
                !window.getSelection()?.toString() &&
                router.push(href)
              }
              className={clsx("h-9 border-t", href && "cursor-pointer hover:bg-hover")}
            >
              {columns.map(({ title, className, cell }) => (
                <td key={title} className={className}>
                  {cell(event, hasNamesake(event))}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
