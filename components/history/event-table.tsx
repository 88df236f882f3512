import clsx from "clsx";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { idTag } from "@/lib/model/outcome-facts";
import type { EventView } from "@/lib/model/shapes/log";
import { Name, Tag } from "../ui/text";

export interface Column {
  title: string;
  className: string;
  cell(event: EventView): ReactNode;
}

/** The page of its request or operation, or else of its agent. */
function pageOf({ type, operationId, agentId, data }: EventView): string | null {
  if (type.startsWith("request.")) return `/approvals/${data.requestId}`;
  if (!operationId && data.batchId) return `/batches/${data.batchId}`;
  if (operationId) return `/operations/${operationId}`;
  return agentId && `/agents/${agentId}`;
}

export function AgentCell({ event }: { event: EventView }): ReactNode {
  const href = pageOf(event);
  if (!href) return null;
  const name = event.currentName ?? event.agentName;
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
      {event.hasNamesake && event.agentId && (
        <span
          className="flex"
          title={`Another agent has this name. This one is ${event.agentId}, in ${event.workspace}.`}
        >
          <Tag>{idTag(event.agentId)}</Tag>
        </span>
      )}
      {event.demo && <Tag>demo</Tag>}
      {event.issue && (
        <bdi title={`Issue ${event.issue}`} className="shrink-100 truncate text-faint text-xs">
          {event.issue}
        </bdi>
      )}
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
                  {cell(event)}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
