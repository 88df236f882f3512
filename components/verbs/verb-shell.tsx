import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Verb } from "@/db/types";
import type { InputOf } from "@/lib/api/calls";
import type { ActionResult } from "@/lib/model/action-result";
import { describeNeverSignedIn } from "@/lib/model/approval-wording";
import type { Unadopted } from "@/lib/model/shapes/backends";
import type { AgentImpact, Impact } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { VERB_WORDS } from "@/lib/model/wording";
import { plural } from "@/lib/util/format";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { type Target, useDialogs } from "../shell/dialogs";
import { AgentBriefs } from "../spend/agent-briefs";
import { RaiseBudget } from "../spend/raise-budget";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter, DialogForm } from "../ui/dialog";
import { TextField } from "../ui/fields";
import { Skeleton } from "../ui/load-state";
import { ErrorNotice, Notice } from "../ui/notice";
import { Name } from "../ui/text";
import { BatchProgress } from "./batch-progress";
import { Refusals } from "./impact-facts";
import { UnadoptedOffer } from "./left-alone";
import { OfferedStacks, Stakes } from "./stakes";
import type { When } from "./when";

export interface VerbDialogProps {
  targets: Target[];
  /** The issue whose agents these are, if it was named as such. */
  issue?: string;
}

/** In place of targets, for a verb on everything. */
interface WholeFleet {
  title: string;
  send(reason: string, includeUnadopted: string[] | false): Promise<ActionResult<BatchView>>;
  /** Set where it may cover agent CLIs that are not on the fleet. */
  coversUnadopted?: "pause" | "stop";
  /** The verb has an effect even with no agents, and must never wait for a slow preview. */
  needsNoPreview?: boolean;
}

interface VerbShellProps {
  targets?: Target[];
  wholeFleet?: WholeFleet;
  /** Shown above the preview, which depends on them. */
  choices?: ReactNode;
  verb: Verb;
  description: string;
  preview: UseQueryResult<{ impact: Impact }>;
  options?: InputOf<"POST /operations">["options"];
  when?: When | undefined;
  needsReason?: boolean;
  /** False until the dialog's own safeguard is met. */
  isArmed?: boolean;
  /** The impact on the agents that the verb applies to. */
  children(affected: AgentImpact[], impact: Impact): ReactNode;
  /** Shown under the reason, whether or not there is a preview. */
  safeguard?: ReactNode;
}

function approvalNote({ approval: { kind, waitingFor, neverSignedIn, escalation } }: Impact): string {
  const force = escalation === "needs-approval" ? " Escalating to force would need its own approval." : "";
  if (waitingFor) return `Needs approval from ${waitingFor}.${describeNeverSignedIn(neverSignedIn)}${force}`;
  if (kind === "confirmation") return "Your confirmation is the approval.";
  return (kind === "standing" ? "A standing approval covers this." : "It needs no approval.") + force;
}

/** What every verb's dialog shares: the preview, the reason, the confirmation, and then the live steps. */
export function VerbShell(props: VerbShellProps): ReactNode {
  const {
    verb,
    targets = [],
    wholeFleet,
    choices,
    description,
    preview,
    options,
    when,
    needsReason,
    isArmed = true,
    safeguard,
    children,
  } = props;
  const { close } = useDialogs();
  const { startVerb } = useActions();
  const [containers, setContainers] = useState<string[]>([]);
  // The dialog has said what is lost, so confirming it is the acceptance.
  const acceptLoss = preview.data?.impact.agents.some(({ loss }) => loss?.copy === "never") || undefined;
  const [reason, setReason] = useState("");
  const [isIncluded, setIncluded] = useState(false);
  const request = useAction((included: string[] | false) =>
    wholeFleet
      ? wholeFleet.send(reason, included)
      : startVerb({
          verb,
          targets: targets.map(({ id }) => `id:${id}`),
          reason,
          options: {
            ...options,
            ...when?.options,
            acceptLoss,
            containers: containers.length > 0 ? containers : undefined,
          },
        }),
  );
  // Kept apart from the request, so that it stays on show while the unadopted agents are being included.
  const [batch, setBatch] = useState<BatchView>();
  const send = (included: Unadopted[] | undefined): void =>
    request.mutate(included?.map(({ id }) => id) ?? false, { onSuccess: setBatch });
  const label = wholeFleet?.title ?? VERB_WORDS[verb].label;
  const subject =
    targets.length === 1 && targets[0] ? <Name>{targets[0].name}</Name> : plural(targets.length, "agent");

  const title = wholeFleet ? (
    label
  ) : (
    <>
      {label} {subject}
    </>
  );

  if (batch) {
    const offer = (
      <>
        <Button size="small" busy={request.isPending} onClick={() => send(batch.unadopted)}>
          Adopt and {wholeFleet?.coversUnadopted} {batch.unadopted?.length === 1 ? "it" : "them"} too
        </Button>
        <ErrorNotice error={request.error} />
      </>
    );
    return (
      <Dialog key="progress" title={title} onClose={close}>
        <BatchProgress batch={batch} offer={offer} />
      </Dialog>
    );
  }

  const impact = preview.data?.impact;
  const affected = impact?.agents.filter(({ refusal }) => !refusal) ?? [];
  const overBudget = impact?.agents.find(({ agent, refusal }) => refusal && agent.overBudget);
  const unadopted = impact?.unadopted ?? [];
  // A preview that fails must not keep the operator from stopping an agent.
  const isPossible =
    wholeFleet?.needsNoPreview ||
    (isIncluded && unadopted.length > 0) ||
    (impact ? affected.some(({ named }) => named) : preview.errorUpdateCount > 0);
  const canConfirm =
    isPossible && isArmed && when?.isValid !== false && (!needsReason || reason.trim() !== "");

  return (
    <Dialog title={<>{title}?</>} description={description} onClose={close}>
      <DialogForm onSubmit={() => send(isIncluded ? unadopted : undefined)}>
        <DialogBody>
          <AgentBriefs agents={impact?.agents.map(({ agent }) => agent) ?? []} />
          {choices}
          {impact?.agents.length === 0 && (
            <p className="text-muted">It would touch no agent{unadopted.length > 0 && " on the fleet"}.</p>
          )}
          {wholeFleet?.coversUnadopted && (
            <UnadoptedOffer
              unadopted={unadopted}
              verb={wholeFleet.coversUnadopted}
              isIncluded={isIncluded}
              onChange={setIncluded}
            />
          )}
          <Stakes affected={affected} />
          {impact && affected.length > 0 && children(affected, impact)}
          {!wholeFleet && <OfferedStacks affected={affected} chosen={containers} onChange={setContainers} />}
          {impact && <Refusals impact={impact} />}
          {overBudget && <RaiseBudget agent={overBudget.agent} />}
          {!impact && preview.errorUpdateCount === 0 && (
            <div className="-m-4 mb-0">
              <Skeleton what="what this would do" lines={2} />
            </div>
          )}
          {preview.error && (
            <Notice tone="warn" title="The preview could not be brought up to date.">
              {preview.error.message}
            </Notice>
          )}
          {when?.field}
          {(isPossible || !impact) && (
            <>
              <TextField
                label={
                  <>
                    Reason{" "}
                    <span className="font-normal text-faint">
                      {needsReason ? "(required)" : "(optional)"}
                    </span>
                  </>
                }
                placeholder={
                  impact?.approval.waitingFor
                    ? "Approvers see it, and it goes on record"
                    : "Goes on record in History"
                }
                maxLength={2000}
                value={reason}
                onChange={setReason}
              />
              {safeguard}
            </>
          )}
          <ErrorNotice error={request.error} />
        </DialogBody>
        <DialogFooter
          note={
            impact &&
            isPossible &&
            (wholeFleet && needsReason && !canConfirm
              ? "Force needs the reason and confirmation at the end."
              : approvalNote(impact))
          }
        >
          <Button data-autofocus onClick={close}>
            Cancel
          </Button>
          <Button
            type="submit"
            variant={verb.endsWith("kill") ? "danger" : "primary"}
            disabled={!canConfirm}
            busy={request.isPending}
          >
            {impact?.approval.waitingFor
              ? `Request ${label.toLowerCase()}`
              : when?.options.at
                ? `${label} then`
                : label}
          </Button>
        </DialogFooter>
      </DialogForm>
    </Dialog>
  );
}
