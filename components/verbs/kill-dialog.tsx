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
          The kill escalates to force, with no commit and no handoff, once any approval that force needs is
          given.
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
          Curfew never answers one, so the kill waits until you do, or go on without a handoff.
        </Notice>
      )}
    </>
  );
}

export function KillDialog({ targets }: VerbDialogProps): ReactNode {
  const { openVerb } = useDialogs();
  const [allowDirty, setAllowDirty] = useState(false);
  const preview = useImpact(
    "kill",
    targets.map(({ id }) => id),
  );
  return (
    <VerbShell
      verb="kill"
      targets={targets}
      preview={preview}
      options={{ allowDirty }}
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
          <WorkAtRisk affected={affected}>
            {affected.some((impact) => wouldBlock(impact, true)) && (
              <div className="text-ink">
                <Choice
                  checked={allowDirty}
                  onChange={setAllowDirty}
                  hint={`Otherwise ${affected.some(({ risk, cannotBeAsked }) => risk && !cannotBeAsked) ? "the agent is asked to commit first" : "the kill waits until this is settled"}. ${affected.some(({ loss }) => loss?.takesWork) ? fateOfWork(affected) : "The files stay on disk either way."}`}
                >
                  Go ahead anyway and keep a rescue snapshot
                </Choice>
              </div>
            )}
          </WorkAtRisk>
          {affected.every(({ agent }) => !whyUnavailable("hibernate", agent)) && (
            <Alternative
              question={`May you need ${targets.length === 1 ? "it" : "them"} again?`}
              action="Hibernate instead"
              onChoose={() => openVerb("hibernate", targets)}
            />
          )}
        </>
      )}
    </VerbShell>
  );
}
