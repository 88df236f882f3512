import Link from "next/link";
import type { ReactNode } from "react";
import type { EventView } from "@/lib/model/shapes/log";
import type { LogFilter } from "../data/queries";
import { useEvents } from "../data/queries";
import { LoadState } from "../ui/load-state";
import { OlderButton } from "../ui/older-button";
import { Panel } from "../ui/panel";
import { Timestamp } from "../ui/text";
import { FoldedScreen } from "./saved-screen";

function Entry({
  event: { type, actor, summary, reason, at, operationId, data },
}: {
  event: EventView;
}): ReactNode {
  return (
    <li className="px-4 py-2">
      <div className="flex justify-between gap-3 text-faint text-xs">
        {operationId ? (
          <Link prefetch={false} href={`/operations/${operationId}`} className="font-mono hover:underline">
            {type}
          </Link>
        ) : (
          <span className="font-mono">{type}</span>
        )}
        <Timestamp at={at} withDay={false} />
      </div>
      <p className="wrap-anywhere mt-0.5">
        {type === "question.answered" && <bdi className="font-medium">{actor.name}: </bdi>}
        {summary}
        {reason && /^(operation\.requested|request\.(?!reminded))/.test(type) && (
          <span className="text-muted">
            {" "}
            <q>
              <bdi>{reason}</bdi>
            </q>
          </span>
        )}
      </p>
      {typeof data.screenHash === "string" && <FoldedScreen hash={data.screenHash} />}
      {typeof data.questionHash === "string" && (
        <FoldedScreen hash={data.questionHash} title="What it asked" />
      )}
    </li>
  );
}

export function EventTimeline({
  title,
  filter,
  aside,
}: {
  title: string;
  filter: LogFilter & { limit?: number };
  aside?: ReactNode;
}): ReactNode {
  const query = useEvents(filter);
  const events = query.data?.pages.flatMap((page) => page.events);
  return (
    <Panel flush title={title} aside={aside}>
      {events ? (
        <ol className="divide-y">
          {events.map((event) => (
            <Entry key={event.seq} event={event} />
          ))}
        </ol>
      ) : (
        <LoadState what="events" query={query} />
      )}
      <OlderButton query={query} />
    </Panel>
  );
}
