"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { useOperations, useRequest } from "../data/queries";
import { EventTimeline } from "../history/event-timeline";
import { Breadcrumb } from "../ui/breadcrumb";
import { LoadState } from "../ui/load-state";
import { Panel } from "../ui/panel";
import { BatchRows } from "../verbs/batch-progress";
import { RequestCard } from "./request-card";

function Results({ batchId }: { batchId: string }): ReactNode {
  const query = useOperations({ batchId });
  return (
    <Panel flush title="Result for each agent">
      {query.data ? (
        <BatchRows operations={query.data.operations} />
      ) : (
        <LoadState what="the results" query={query} />
      )}
    </Panel>
  );
}

export function RequestScreen({ id }: { id: string }): ReactNode {
  const query = useRequest(id);
  const request = query.data?.request;
  if (!request) return <LoadState what="this request" query={query} />;
  return (
    <div className="mx-auto max-w-6xl space-y-2 pt-1">
      <h1 className="sr-only">Request</h1>
      <Breadcrumb parent="Approvals" href="/approvals">
        {id}
      </Breadcrumb>
      <div className="grid items-start gap-3 lg:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="min-w-0 space-y-3">
          <RequestCard isOnOwnPage request={request} />
          {request.status === "approved" && <Results batchId={request.batchId} />}
        </div>
        <EventTimeline
          title="Events"
          filter={{ request: id, withoutSteps: true }}
          aside={
            <Link href={`/history?tab=log&request=${id}`} className="text-accent hover:underline">
              With every step
            </Link>
          }
        />
      </div>
    </div>
  );
}
