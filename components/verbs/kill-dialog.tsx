import { type ReactNode, useState } from "react";
import { hasEnded } from "@/lib/agents/phases";
import { whyUnavailable } from "@/lib/operations/availability";
import { formatDuration } from "@/lib/util/format";
import { useImpact } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { Choice } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Alternative, KeepsFact, Reach, SparesFact, WorkAtRisk } from "./impact-facts";
import { type VerbDialogProps, VerbShell } from "./verb-shell";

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
                "Asks for a handoff, warns it, and lets it exit. Then "}
              SIGTERM, and SIGKILL for whatever is left after {formatDuration(impact.graceMs)}
            </Fact>
          </Facts>
          <WorkAtRisk affected={affected}>
            {affected.some(
              ({ risk, sharedWith, agent }) =>
                risk && (sharedWith.length === 0 || agent.openTasks.length > 0) && !hasEnded(agent),
            ) && (
              <div className="text-ink">
                <Choice
                  checked={allowDirty}
                  onChange={setAllowDirty}
                  hint={`Otherwise ${affected.some(({ risk, cannotBeAsked }) => risk && !cannotBeAsked) ? "the agent is asked to commit first" : "the kill waits until this is settled"}. The files stay on disk either way.`}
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
