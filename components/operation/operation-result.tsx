import type { ReactNode } from "react";
import type { OperationView } from "@/lib/operations/view";
import { VERB_WORDS } from "@/lib/operations/wording";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { ErrorNotice, Notice } from "../ui/notice";
import { toneOf } from "./outcome";
import { Receipt } from "./receipt";
import { Steps } from "./steps";

function ForceButton({ operation: { agentId, agentName } }: { operation: OperationView }): ReactNode {
  const { openVerb } = useDialogs();
  return (
    <Button
      className="text-danger"
      onClick={() => openVerb("force-kill", [{ id: agentId, name: agentName }])}
    >
      Force kill…
    </Button>
  );
}

function WaysOn({ operation }: { operation: OperationView }): ReactNode {
  const actions = useActions();
  const proceed = useAction(actions.continueBlocked);
  const cancel = useAction(actions.cancelBlocked);
  return (
    <Notice
      tone="warn"
      role="status"
      title={`Blocked. ${operation.steps.find(({ status }) => status === "blocked")?.detail ?? ""}`}
    >
      <p>It is still running. You can wait: this goes on by itself as soon as the cause is gone.</p>
      <div className="flex flex-wrap gap-2 text-ink">
        <Button busy={proceed.isPending} onClick={() => proceed.mutate(operation.id)}>
          Continue with a rescue snapshot
        </Button>
        <ForceButton operation={operation} />
        <Button busy={cancel.isPending} onClick={() => cancel.mutate(operation.id)}>
          Cancel the {operation.verb}
        </Button>
      </div>
      <ErrorNotice error={proceed.error ?? cancel.error} />
    </Notice>
  );
}

interface OperationResultProps {
  operation: OperationView;
  withSteps?: boolean;
}

/** An operation as it stands: its steps ticking, the ways on from a block, and then its receipt. */
export function OperationResult({ operation, withSteps = true }: OperationResultProps): ReactNode {
  const { verb, status, steps, summary, receipt } = operation;
  const isInGrace =
    verb !== "force-kill" && steps.some((step) => step.name === "terminate" && step.status === "running");
  const verdict = status === "succeeded" ? VERB_WORDS[verb].done : `${VERB_WORDS[verb].label} ${status}`;
  return (
    <div className="space-y-4">
      {receipt && (
        <Notice tone={toneOf(status)} role="status" title={verdict}>
          {summary}
        </Notice>
      )}
      {withSteps && steps.length > 0 && <Steps steps={steps} />}
      {status === "blocked" && <WaysOn operation={operation} />}
      {(isInGrace || Boolean(receipt?.survivors.length)) && <ForceButton operation={operation} />}
      {receipt && <Receipt receipt={receipt} />}
    </div>
  );
}
