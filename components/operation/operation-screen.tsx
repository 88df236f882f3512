"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { VERB_WORDS } from "@/lib/model/wording";
import { formatDuration } from "@/lib/util/format";
import { useOperation } from "../data/queries";
import { EventTimeline } from "../history/event-timeline";
import { SavedScreen } from "../history/saved-screen";
import { Breadcrumb } from "../ui/breadcrumb";
import { LoadState } from "../ui/load-state";
import { Fact, Facts, Panel } from "../ui/panel";
import { Name, Tag } from "../ui/text";
import { OperationFacts } from "./operation-facts";
import { OperationResult } from "./operation-result";
import { Outcome } from "./outcome";

export function OperationScreen({ id }: { id: string }): ReactNode {
  const query = useOperation(id);
  const operation = query.data?.operation;
  if (!operation) return <LoadState what="this operation" query={query} />;
  const { verb, agentId, agentName, createdAt, endedAt } = operation;
  return (
    <div className="mx-auto max-w-6xl space-y-3">
      <div className="pt-1">
        <Breadcrumb parent="History" href="/history">
          {operation.id}
        </Breadcrumb>
        <div className="mt-1 flex flex-wrap items-center gap-x-2.5">
          <h1 className="wrap-anywhere font-semibold text-xl">
            {VERB_WORDS[verb].label} <Name>{agentName}</Name>
          </h1>
          {operation.demo && <Tag>demo</Tag>}
          <Outcome standing={operation.status} />
        </div>
      </div>
      <div className="grid items-start gap-3 lg:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="min-w-0 space-y-3">
          <Panel title="What happened">
            <OperationResult operation={operation} />
          </Panel>
          {operation.receipt?.screenHash && (
            <Panel flush title="Last screen">
              <SavedScreen hash={operation.receipt.screenHash} />
            </Panel>
          )}
        </div>
        <div className="min-w-0 space-y-3">
          <Panel title="Request">
            <Facts>
              <Fact name="Agent">
                <Link href={`/agents/${agentId}`} className="text-accent hover:underline">
                  <Name>{agentName}</Name>
                </Link>
              </Fact>
              <OperationFacts operation={operation} />
              <Fact name="Batch">
                <Link href={`/batches/${operation.batchId}`} className="text-accent hover:underline">
                  <Name>{operation.batchId}</Name>
                </Link>
              </Fact>
              <Fact name="Took">
                {endedAt && formatDuration(Date.parse(endedAt) - Date.parse(createdAt))}
              </Fact>
            </Facts>
          </Panel>
          <EventTimeline title="Events" filter={{ operation: operation.id, withoutSteps: true }} />
        </div>
      </div>
    </div>
  );
}
