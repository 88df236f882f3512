import { type ReactNode, useState } from "react";
import type { Activity } from "@/lib/backends/harnesses/activity";
import { whyUnavailable } from "@/lib/model/availability";
import { formatDuration, listSome } from "@/lib/util/format";
import { useImpact } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Choice } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import {
  Alternative,
  fateOfWork,
  KeepsFact,
  Reach,
  SparesFact,
  WorkAtRisk,
  wouldBlock,
} from "./impact-facts";
import type { Affected } from "./stakes";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { useWhen } from "./when";

/** What keeps an agent from giving a handoff, and what the kill then does. */
function CannotAnswer({ affected }: Affected): ReactNode {
  const named = (activity: Activity): string =>
    listSome(
      affected
        .filter(({ agent, cannotBeAsked }) => !cannotBeAsked && agent.activity === activity)
        .map(({ agent }) => agent.name),
    );
  return (
    <>
      {named("unresponsive") && (
        <Notice
          tone="danger"
          title={
            <>
              <Name>{named("unresponsive")}</Name>: unresponsive
            </>
          }
        >
          The kill escalates to force, with no commit, once any approval that force needs is given. Curfew
          writes the handoff.
        </Notice>
      )}
      {named("waiting") && (
        <Notice
          tone="warn"
          title={
            <>
              <Name>{named("waiting")}</Name>: asking a question
            </>
          }
        >
          Curfew declines it, puts it on record, and goes on.
        </Notice>
      )}
    </>
  );
}

const REMEMBERED = "curfew-leaves-files";

interface WorkChoiceProps extends Affected {
  leavesFiles: boolean;
  onChange(leavesFiles: boolean): void;
}

function WorkChoice({ affected, leavesFiles, onChange }: WorkChoiceProps): ReactNode {
  const canCommit = affected.some(
    ({ risk, cannotBeAsked }) => !cannotBeAsked && (risk || !affected.some((other) => other.risk)),
  );
  const radio = { type: "radio", name: "uncommitted" } as const;
  return (
    <div className="space-y-2 text-ink">
      <Choice
        {...radio}
        checked={!leavesFiles}
        onChange={() => onChange(false)}
        hint={
          canCommit
            ? "If it does not, the kill waits for a person, who is notified."
            : "It cannot be asked to commit, so the kill waits for a person."
        }
      >
        {canCommit ? "Ask it to commit first" : "Wait until the work is committed"}
      </Choice>
      <Choice
        {...radio}
        checked={leavesFiles}
        onChange={() => onChange(true)}
        hint={
          affected.some(({ loss }) => loss?.takesWork)
            ? fateOfWork(affected)
            : "They stay on disk, uncommitted."
        }
      >
        Leave the files as they are, with a snapshot
      </Choice>
    </div>
  );
}

export function KillDialog({ targets }: VerbDialogProps): ReactNode {
  const { openVerb } = useDialogs();
  const when = useWhen({ offersAfterTurn: true });
  const [chosen, setChosen] = useState<boolean>();
  const preview = useImpact(
    "kill",
    targets.map(({ id }) => id),
    { at: when.options.at },
  );
  const reached = preview.data?.impact.agents ?? [];
  // A later kill may meet work that is not there yet.
  const isOffered =
    reached.some((impact) => wouldBlock(impact, true)) || Object.keys(when.options).length > 0;
  // Where a disk is destroyed, an earlier choice is no consent.
  const leavesFiles =
    chosen ?? (!reached.some(({ loss }) => loss?.takesWork) && localStorage.getItem(REMEMBERED) === "true");
  const choose = (value: boolean): void => {
    setChosen(value);
    localStorage.setItem(REMEMBERED, String(value));
  };
  const choice = isOffered && <WorkChoice affected={reached} leavesFiles={leavesFiles} onChange={choose} />;
  return (
    <VerbShell
      verb="kill"
      targets={targets}
      preview={preview}
      when={when}
      options={{ allowDirty: isOffered && leavesFiles }}
      safeguard={
        choice &&
        !reached.some(({ risk }) => risk) && (
          <fieldset>
            <legend className="mb-1.5 font-medium">If it has uncommitted work by then</legend>
            {choice}
          </fieldset>
        )
      }
      description="Checks for unsaved work, ends every process, and verifies that nothing is left."
    >
      {(affected, impact) => (
        <>
          <Facts>
            <Fact name="Ends">
              <Reach affected={affected} />
            </Fact>
            <KeepsFact affected={affected} />
            <SparesFact impact={impact} />
            <Fact name="How">
              {affected.some(({ cannotBeAsked }) => !cannotBeAsked) &&
                "Asks for a handoff and warns it. Then "}
              {affected.every(({ loss }) => loss?.copy === "never")
                ? "Asks its backend to end it, and checks that it has"
                : `SIGTERM, and SIGKILL for whatever is left after ${formatDuration(impact.graceMs)}`}
            </Fact>
          </Facts>
          <CannotAnswer affected={affected} />
          <WorkAtRisk affected={affected}>{choice}</WorkAtRisk>
          {affected.every(({ agent }) => !whyUnavailable("hibernate", agent)) && (
            <Alternative
              question={`Want ${targets.length === 1 ? "it" : "them"} back later?`}
              action="Hibernate instead"
              onChoose={() => openVerb("hibernate", targets)}
            />
          )}
        </>
      )}
    </VerbShell>
  );
}
