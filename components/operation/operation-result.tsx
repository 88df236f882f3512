import type { ReactNode } from "react";
import { canContinue, currentStep } from "@/lib/model/progress";
import type { OperationView } from "@/lib/model/shapes/operations";
import { CONTINUE_WORDS, VERB_WORDS } from "@/lib/model/wording";
import { WaitingNotice } from "../approvals/waiting-notice";
import { IfAllowed, useCan } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { ErrorNotice, Notice } from "../ui/notice";
import { toneOf } from "./outcome";
import { Receipt } from "./receipt";
import { ScheduledNotice } from "./scheduled-notice";
import { Steps } from "./steps";

function ForceButton({ operation: { agentId, agentName } }: { operation: OperationView }): ReactNode {
  const { openVerb } = useDialogs();
  if (!useCan("request operations")) return null;
  return (
    <Button
      className="text-danger"
      onClick={() => openVerb("force-kill", [{ id: agentId, name: agentName }])}
    >
      Force kill…
    </Button>
  );
}

function BlockedActions({ operation }: { operation: OperationView }): ReactNode {
  const actions = useActions();
  const proceed = useAction(actions.continueBlocked);
  const cancel = useAction(actions.cancelBlocked);
  const { detail, blockedOn = "work", needsPerson } = currentStep(operation.steps) ?? {};
  // A force kill would hit the same block, and continuing cannot be undone.
  const isFinal = blockedOn === "backend" || blockedOn === "loss";
  return (
    <Notice
      tone={needsPerson ? "warn" : "accent"}
      role="status"
      title={
        needsPerson ? `Blocked. ${detail}` : blockedOn === "turn" ? detail : "The agent is seeing to this."
      }
    >
      <p>You can wait: this goes on by itself as soon as the cause is gone.</p>
      <IfAllowed to="settle blocked operations">
        <div className="flex flex-wrap gap-2 text-ink">
          {canContinue(operation) && (
            <Button
              className={isFinal ? "text-danger" : undefined}
              busy={proceed.isPending}
              onClick={() => proceed.mutate(operation.id)}
            >
              {CONTINUE_WORDS[blockedOn]}
            </Button>
          )}
          {!isFinal && <ForceButton operation={operation} />}
          <Button busy={cancel.isPending} onClick={() => cancel.mutate(operation.id)}>
            Cancel the {operation.verb}
          </Button>
        </div>
      </IfAllowed>
      <ErrorNotice error={proceed.error ?? cancel.error} />
    </Notice>
  );
}

interface OperationResultProps {
  operation: OperationView;
  /** Leaves out the steps and the handoff, for a page that shows them elsewhere. */
  isBrief?: boolean;
  /** Leaves out the steps that have not begun, where several operations share the room. */
  isCompact?: boolean;
}

/** An operation's current state: its live steps, the choices for a block, and then its receipt. */
export function OperationResult({ operation, isBrief, isCompact }: OperationResultProps): ReactNode {
  const { verb, status, steps, summary, receipt, requestId } = operation;
  const isStoppingGently = status === "running" && (verb === "kill" || verb === "hibernate");
  const verdict = status === "succeeded" ? VERB_WORDS[verb].done : `${VERB_WORDS[verb].label} ${status}`;
  return (
    <div className="space-y-4">
      {receipt && (
        <Notice tone={toneOf(status)} role="status" title={verdict}>
          {summary}
        </Notice>
      )}
      {status === "awaiting-approval" && requestId && !isCompact && <WaitingNotice requestId={requestId} />}
      {status === "scheduled" && (
        <ScheduledNotice
          operationId={operation.id}
          verb={verb}
          at={operation.options.at ?? ""}
          actor={operation.actor}
        />
      )}
      {!isBrief && steps.length > 0 && (
        <Steps
          steps={
            isCompact || !operation.approval || status === "scheduled"
              ? steps.filter((step) => step.status !== "pending")
              : steps
          }
        />
      )}
      {status === "blocked" && <BlockedActions operation={operation} />}
      {(isStoppingGently || Boolean(receipt?.survivors.length)) && <ForceButton operation={operation} />}
      {receipt && <Receipt receipt={receipt} withHandoff={!isBrief} />}
    </div>
  );
}
