"use client";

import { Inbox as InboxIcon } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { Tabs } from "radix-ui";
import { type ReactNode, useState } from "react";
import type { RequestView } from "@/lib/model/shapes/requests";
import { IfAllowed } from "../data/me";
import { useRequest, useRequests } from "../data/queries";
import { EmptyState } from "../ui/empty-state";
import { LoadState } from "../ui/load-state";
import { OlderButton } from "../ui/older-button";
import { PANEL_CLASS } from "../ui/panel";
import { TAB_CLASS } from "../ui/tabs";
import { DecidedRow } from "./decided-row";
import { NotifyButton } from "./notify-button";
import { RequestCard } from "./request-card";

/** Each shown impact is refetched every few seconds, so only the first few start expanded. */
const OPEN_AT_FIRST = 5;

function DecidedCard({ last }: { last: RequestView }): ReactNode {
  return <RequestCard request={useRequest(last.id).data?.request ?? last} />;
}

/** Never gets shorter, so that a decision does not slide the next request's buttons under a finger. */
function keepHeight(slot: HTMLDivElement): () => void {
  const observer = new ResizeObserver(() => {
    slot.style.minHeight = `${slot.offsetHeight}px`;
  });
  observer.observe(slot);
  return () => observer.disconnect();
}

/** Oldest first, and a card stays in its place once it is decided. */
function Inbox(): ReactNode {
  const query = useRequests("pending");
  const pending = query.data?.pages.flatMap((page) => page.requests).reverse();
  const [seen, setSeen] = useState<RequestView[]>([]);
  const arrived = pending?.filter(({ id }) => !seen.some((earlier) => earlier.id === id)) ?? [];
  if (arrived.length > 0) setSeen([...seen, ...arrived]);

  if (!pending) return <LoadState what="the requests" query={query} />;
  if (seen.length === 0)
    return (
      <EmptyState
        icon={InboxIcon}
        title="Nothing waits for approval"
        text="A request shows here the moment that someone makes it."
      />
    );
  const opened = pending.slice(0, OPEN_AT_FIRST).map(({ id }) => id);
  return (
    <div className="space-y-3">
      {seen.map((last) => {
        const request = pending.find(({ id }) => id === last.id);
        return (
          <div key={last.id} ref={keepHeight} className="grid grid-cols-1">
            {request ? (
              <RequestCard request={request} isFolded={!opened.includes(last.id)} />
            ) : (
              <DecidedCard last={last} />
            )}
          </div>
        );
      })}
      <OlderButton query={query} />
    </div>
  );
}

function Decided(): ReactNode {
  const query = useRequests("decided");
  const requests = query.data?.pages.flatMap((page) => page.requests);
  if (!requests) return <LoadState what="the decisions" query={query} />;
  if (requests.length === 0) return <EmptyState icon={InboxIcon} title="No request has been decided yet" />;
  return (
    <div className={`${PANEL_CLASS} overflow-hidden`}>
      <ul aria-label="Decided requests" className="divide-y">
        {requests.map((request) => (
          <DecidedRow key={request.id} request={request} />
        ))}
      </ul>
      <OlderButton query={query} />
    </div>
  );
}

export function ApprovalsScreen(): ReactNode {
  const [tab, setTab] = useQueryState(
    "tab",
    parseAsStringLiteral(["pending", "decided"]).withDefault("pending"),
  );
  return (
    <Tabs.Root
      value={tab}
      onValueChange={(next) => setTab(next === "decided" ? "decided" : "pending")}
      className="mx-auto max-w-3xl"
    >
      <h1 className="sr-only">Approvals</h1>
      <div className="flex h-10 items-end border-b">
        <Tabs.List aria-label="Requests" className="mr-auto flex gap-5">
          <Tabs.Trigger value="pending" className={TAB_CLASS}>
            Waiting
          </Tabs.Trigger>
          <Tabs.Trigger value="decided" className={TAB_CLASS}>
            Decided
          </Tabs.Trigger>
        </Tabs.List>
        <IfAllowed to="request operations">
          <NotifyButton className="mb-1.5" />
        </IfAllowed>
      </div>
      <Tabs.Content value={tab} tabIndex={-1} className="mt-3 outline-none">
        {tab === "pending" ? <Inbox /> : <Decided />}
      </Tabs.Content>
    </Tabs.Root>
  );
}
