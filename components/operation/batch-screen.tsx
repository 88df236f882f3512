"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { isOpen, needsPerson } from "@/lib/model/progress";
import type { BatchView, OperationView } from "@/lib/model/shapes/operations";
import { UNDO_VERBS, VERB_WORDS } from "@/lib/model/wording";
import { groupBy, sumBy } from "@/lib/util/collections";
import { formatBytes, plural, processCount } from "@/lib/util/format";
import { WaitingNotice } from "../approvals/waiting-notice";
import { useCan } from "../data/me";
import { useEvents, useFleet, useFleetGate, useOperations } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Breadcrumb } from "../ui/breadcrumb";
import { Button } from "../ui/button";
import { LoadState } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { Fact, Facts, Panel } from "../ui/panel";
import { BatchRows } from "../verbs/batch-progress";
import { LeftAlone } from "../verbs/left-alone";
import { VERB_ICONS } from "../verbs/verb-buttons";
import { OperationFacts } from "./operation-facts";
import { Outcome } from "./outcome";

/** Brings back the agents that this batch stopped and that are still as it left them, and no others. */
function BringBackButton({ first: { verb, batchId } }: { first: OperationView }): ReactNode {
  const { open, openVerb } = useDialogs();
  const wayBack = UNDO_VERBS[verb];
  const isPauseAll = useFleetGate().data?.gate?.batchId === batchId;
  const stopped = (useFleet().data ?? []).filter(
    ({ hibernatedInBatchId, gate }) => (wayBack === "wake" ? hibernatedInBatchId : gate?.batchId) === batchId,
  );
  if (!useCan("request operations") || !wayBack || stopped.length === 0) return null;
  const Icon = VERB_ICONS[wayBack];
  return (
    <Button
      variant="primary"
      onClick={() => (isPauseAll ? open({ kind: "unpause-all" }) : openVerb(wayBack, stopped))}
    >
      <Icon /> {VERB_WORDS[wayBack].label} these again
    </Button>
  );
}

function Progress({ operations }: { operations: OperationView[] }): ReactNode {
  const finished = operations.filter(({ status }) => !isOpen(status)).length;
  const stops = operations.flatMap(({ receipt }) => (receipt?.containment ? [receipt] : []));
  const ended = stops.flatMap(({ processes }) => processes);
  const survivors = sumBy(stops, (receipt) => receipt.survivors.length);
  return (
    <Panel title="Progress" aside={`${finished} of ${operations.length} finished`}>
      <div
        role="progressbar"
        aria-label="Finished"
        aria-valuenow={finished}
        aria-valuemax={operations.length}
        className="h-1.5 overflow-hidden rounded-full bg-ink/8"
      >
        <div
          className="h-full bg-accent-solid transition-[width]"
          style={{ width: `${(100 * finished) / operations.length}%` }}
        />
      </div>
      <div className="mt-3 flex flex-wrap gap-x-5 gap-y-1">
        {[...groupBy(operations, ({ status }) => status)].map(([status, some]) => (
          <span key={status} className="flex gap-1.5 tabular-nums">
            <Outcome standing={status} /> {some.length}
          </span>
        ))}
      </div>
      {stops.length > 0 && (
        <p className="mt-2 text-muted">
          Ended {processCount(ended.length)} and freed{" "}
          {formatBytes(sumBy(ended, ({ memoryBytes }) => memoryBytes))}.{" "}
          {survivors > 0 && <span className="font-medium text-danger">{plural(survivors, "survivor")}.</span>}
        </p>
      )}
    </Panel>
  );
}

function Spared({ batchId }: { batchId: string }): ReactNode {
  const latest = useEvents({ request: batchId, type: "fleet.spared", limit: 1 }).data?.pages[0]?.events[0];
  return <LeftAlone {...(latest?.data as Pick<BatchView, "spared" | "unadopted">)} />;
}

export function BatchScreen({ id }: { id: string }): ReactNode {
  const query = useOperations({ batchId: id });
  if (!query.data) return <LoadState what="this batch" query={query} />;
  const operations = query.data.operations.toReversed();
  const first = operations.find(({ approval }) => approval) ?? operations[0];
  if (!first)
    return (
      <div className="space-y-3">
        <Notice tone="neutral" title={`No agent was part of ${id}.`} />
        <Spared batchId={id} />
      </div>
    );
  const isWaiting = operations.some(({ status }) => status === "awaiting-approval");
  const attention = operations.filter(
    (operation) => needsPerson(operation) || operation.status === "failed",
  ).length;
  return (
    <div className="mx-auto max-w-6xl space-y-3">
      <div className="flex flex-wrap items-end justify-between gap-3 pt-1">
        <div className="min-w-0">
          <Breadcrumb parent="History" href="/history">
            {id}
          </Breadcrumb>
          <h1 className="mt-1 font-semibold text-xl">
            {VERB_WORDS[first.verb].label} {plural(operations.length, "agent")}
          </h1>
        </div>
        <BringBackButton first={first} />
      </div>
      <div className="grid grid-cols-1 items-start gap-3 lg:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="space-y-3">
          {isWaiting && first.requestId && <WaitingNotice requestId={first.requestId} />}
          <Spared batchId={id} />
          <Progress operations={operations} />
          <Panel flush title="Result for each agent" aside={attention > 0 && `${attention} to look at`}>
            <BatchRows operations={operations} />
          </Panel>
        </div>
        <Panel title="Request">
          <Facts>
            <OperationFacts operation={first} />
            <Fact name="Log">
              <Link href={`/history?tab=log&request=${id}`} className="text-accent hover:underline">
                Every event of this batch
              </Link>
            </Fact>
          </Facts>
        </Panel>
      </div>
    </div>
  );
}
