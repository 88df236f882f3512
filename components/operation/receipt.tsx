import Link from "next/link";
import type { ReactNode } from "react";
import type { ReceiptProcess } from "@/db/types";
import type { ReceiptView as ReceiptData } from "@/lib/model/shapes/operations";
import { describeSpend } from "@/lib/model/spend-wording";
import { recoveryCommand } from "@/lib/model/wording";
import { formatBytes, processCount } from "@/lib/util/format";
import { useDialogs } from "../shell/dialogs";
import { caveatOf } from "../spend/spend-amount";
import { CopyCommand } from "../ui/copy-command";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Notice } from "../ui/notice";
import { Name, Tag } from "../ui/text";
import { Outcome } from "./outcome";

function TitledList({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <h3 className="mb-1.5 font-medium">{title}</h3>
      <ul
        aria-label={title}
        ref={focusIfScrolling}
        className="max-h-44 divide-y overflow-y-auto rounded-md border text-xs"
      >
        {children}
      </ul>
    </div>
  );
}

function ProcessList({ title, processes }: { title: string; processes: ReceiptProcess[] }): ReactNode {
  if (processes.length === 0) return null;
  return (
    <TitledList title={title}>
      {processes.map(({ pid, start, name, signal, ports, memoryBytes, reason }) => (
        <li key={`${pid} ${start}`} className="flex min-h-7 items-center gap-3 px-2.5">
          <span className="w-14 shrink-0 text-faint tabular-nums">{pid}</span>
          <span className={reason ? "max-w-1/3 shrink-0 truncate" : "mr-auto truncate"}>
            <Name>{name}</Name>
          </span>
          {reason && <span className="flex-1 py-1 text-muted">{reason}</span>}
          {ports?.map((port) => (
            <Tag key={port}>port {port}</Tag>
          ))}
          {signal !== undefined && <span className="font-mono text-muted">{signal ?? "own exit"}</span>}
          {memoryBytes !== undefined && (
            <span className="w-12 shrink-0 text-right text-muted tabular-nums">
              {formatBytes(memoryBytes)}
            </span>
          )}
        </li>
      ))}
    </TitledList>
  );
}

function Containers({ containers }: Pick<ReceiptData, "containers">): ReactNode {
  if (containers.length === 0) return null;
  return (
    <TitledList title="Containers stopped">
      {containers.map(({ id, name }) => (
        <li key={id} className="flex min-h-7 items-center gap-3 px-2.5">
          <span className="mr-auto truncate">
            <Name>{name}</Name>
          </span>
          <span className="font-mono text-faint">{id.slice(0, 12)}</span>
        </li>
      ))}
    </TitledList>
  );
}

function Descendants({ descendants = [] }: Pick<ReceiptData, "descendants">): ReactNode {
  const { close } = useDialogs();
  if (descendants.length === 0) return null;
  return (
    <TitledList title="Below it">
      {descendants.map(({ operationId, name, status, processCount: count }) => (
        <li key={operationId} className="flex min-h-7 items-center gap-3 px-2.5">
          <Link
            prefetch={false}
            href={`/operations/${operationId}`}
            onClick={close}
            className="mr-auto truncate hover:underline"
          >
            <Name>{name}</Name>
          </Link>
          <span className="text-muted">{processCount(count)}</span>
          <Outcome standing={status} />
        </li>
      ))}
    </TitledList>
  );
}

function titleOf({ containment, processes }: ReceiptData): string {
  if (containment) return "Ended";
  return processes.some(({ signal }) => signal === "SIGSTOP")
    ? "Frozen"
    : processes.some(({ signal }) => signal)
      ? "Signalled"
      : "Running";
}

export function SavedText({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <div>
      <h3 className="mb-1.5 font-medium">{title}</h3>
      <p
        dir="auto"
        ref={focusIfScrolling}
        className="wrap-anywhere max-h-64 overflow-y-auto whitespace-pre-wrap rounded-md border bg-page px-3 py-2 text-xs"
      >
        {text}
      </p>
    </div>
  );
}

export function Receipt({ receipt, withHandoff }: { receipt: ReceiptData; withHandoff: boolean }): ReactNode {
  const recovery = receipt.rescuePrunedAt ? null : recoveryCommand(receipt);
  return (
    <section aria-label="Receipt" className="space-y-3 empty:hidden">
      {receipt.warnings.map((warning) => (
        <Notice key={warning} tone="neutral" title={<span className="font-normal">{warning}</span>} />
      ))}
      {receipt.spend && <p title={caveatOf(receipt.spend)}>It had spent {describeSpend(receipt.spend)}.</p>}
      <ProcessList title="Survivors" processes={receipt.survivors} />
      <ProcessList title={titleOf(receipt)} processes={receipt.processes} />
      <Containers containers={receipt.containers} />
      <Descendants descendants={receipt.descendants} />
      <ProcessList title="Spared" processes={receipt.spared} />
      {receipt.question?.text && (
        <SavedText
          title={
            receipt.question.isDeclined
              ? "The question that Curfew declined"
              : "The question that went unanswered"
          }
          text={receipt.question.text}
        />
      )}
      {withHandoff && receipt.handoff?.text && (
        <SavedText
          title={`Handoff, written by ${receipt.handoff.by === "curfew" ? "Curfew" : "the agent"}`}
          text={receipt.handoff.text}
        />
      )}
      {recovery && (
        <div>
          <h3 className="font-medium">Rescue snapshot</h3>
          <p className="mb-1.5 text-muted text-xs">
            {receipt.bundle
              ? "It was copied to this machine, with every branch. To put it on a branch there:"
              : "To put the files, as they were then, on a branch:"}
          </p>
          <CopyCommand command={recovery} />
        </div>
      )}
      {receipt.rescuePrunedAt && (
        <p className="text-muted text-xs">Its rescue snapshot has since been pruned.</p>
      )}
      {receipt.place && <p className="text-muted text-xs">{receipt.place}</p>}
      {receipt.told && <p className="text-muted text-xs">{receipt.told} was told of the stop.</p>}
      {receipt.containmentDescription && (
        <p className="text-faint text-xs">{receipt.containmentDescription}</p>
      )}
    </section>
  );
}
