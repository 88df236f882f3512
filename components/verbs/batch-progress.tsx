import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { isOpen, needsPerson } from "@/lib/model/progress";
import type { BatchView, OperationView } from "@/lib/model/shapes/operations";
import { WaitingNotice } from "../approvals/waiting-notice";
import { useOperations } from "../data/queries";
import { OperationResult } from "../operation/operation-result";
import { Outcome } from "../operation/outcome";
import { ScheduledNotice } from "../operation/scheduled-notice";
import { useDialogs } from "../shell/dialogs";
import { Button, buttonClass } from "../ui/button";
import { DialogBody, DialogFooter } from "../ui/dialog";
import { Notice } from "../ui/notice";
import { Name } from "../ui/text";
import { LeftAlone } from "./left-alone";

function BatchRow({ operation }: { operation: OperationView }): ReactNode {
  const { agentName, status, summary, steps } = operation;
  const detail = summary ?? steps.findLast((step) => step.detail && step.status !== "pending")?.detail;
  return (
    <details open={needsPerson(operation) || status === "failed"} className="group">
      <summary className="flex list-none items-center gap-2 px-3 py-2 -outline-offset-2 hover:bg-hover">
        <ChevronRight className="size-3.5 shrink-0 text-faint transition-transform group-open:rotate-90" />
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">
            <Name>{agentName}</Name>
          </span>
          <span className="block truncate text-muted text-xs group-open:hidden">{detail}</span>
        </span>
        <Outcome standing={status} />
      </summary>
      <div className="px-3 pt-1 pb-3">
        <OperationResult isCompact operation={operation} />
      </div>
    </details>
  );
}

export function BatchRows({ operations }: { operations: OperationView[] }): ReactNode {
  return (
    <div className="divide-y">
      {operations.map((operation) => (
        <BatchRow key={operation.id} operation={operation} />
      ))}
    </div>
  );
}

/** The dialog after confirmation. Closing it changes nothing: the operations are stored and go on. */
export function BatchProgress({
  batch: { batchId, requestId, operations: started, repeated, spared = [], unadopted = [] },
  offer,
}: {
  batch: BatchView;
  offer?: ReactNode;
}): ReactNode {
  const { close } = useDialogs();
  // An approval adds operations for the children that were spawned while it waited.
  const waited = batchId && started.some(({ status }) => status === "awaiting-approval");
  const query = useOperations(
    batchId && (waited || started.every((one) => one.batchId === batchId && !repeated.includes(one.id)))
      ? { batchId }
      : { ids: started.map(({ id }) => id).join() },
  );
  const all = [
    ...new Map(
      [...started, ...(query.data?.operations ?? [])].map((operation) => [operation.id, operation]),
    ).values(),
  ];
  // A sleep until a limit ends sets its wake too. That is no unfinished part of it.
  const wakes = all.filter(({ verb, status }) => verb !== all[0]?.verb && status === "scheduled");
  const operations = all.filter((operation) => !wakes.includes(operation));
  const isWaiting = operations.some(({ status }) => status === "awaiting-approval");
  const [only] = operations.length === 1 ? operations : [];
  const ended = operations.filter(({ status }) => !isOpen(status)).length;
  const tally = operations.length < 2 ? "" : `${ended} of ${operations.length} finished. `;
  return (
    <>
      <DialogBody>
        {query.error && (
          <Notice tone="warn" role="alert" title={query.error.message}>
            The request is on record, and goes on when Curfew is back.
          </Notice>
        )}
        <LeftAlone spared={spared} unadopted={unadopted} offer={offer} />
        {only ? (
          <OperationResult operation={only} />
        ) : (
          <>
            {isWaiting && requestId && <WaitingNotice requestId={requestId} />}
            {operations.length + spared.length + unadopted.length === 0 && (
              <Notice tone="good" role="status" title="Done. No agent had to be touched." />
            )}
            <div hidden={operations.length === 0} className="overflow-hidden rounded-lg border">
              <BatchRows operations={operations} />
            </div>
          </>
        )}
        {wakes.map(({ id, verb, options, actor }) => (
          <ScheduledNotice key={id} operationId={id} verb={verb} at={options.at ?? ""} actor={actor} />
        ))}
      </DialogBody>
      <DialogFooter note={tally + (ended < operations.length ? "It goes on if you close this." : "")}>
        <Link
          href={only ? `/operations/${only.id}` : batchId ? `/batches/${batchId}` : "/history"}
          onClick={close}
          className={buttonClass({ variant: "ghost" })}
        >
          {only || !batchId ? "See it in History" : "Open the batch"}
        </Link>
        <Button data-autofocus onClick={close}>
          Close
        </Button>
      </DialogFooter>
    </>
  );
}
