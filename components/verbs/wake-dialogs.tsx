import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { isLive } from "@/lib/model/phases";
import type { AgentImpact, Impact } from "@/lib/model/shapes/impact";
import { useImpact } from "../data/queries";
import { Choice } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Timestamp } from "../ui/text";
import { Reach } from "./impact-facts";
import { RestartNotes } from "./restart-notes";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { useWhen } from "./when";

/** A conversation that cannot be resumed is never replaced silently: the person has to choose that. */
function useFreshStart(preview: UseQueryResult<{ impact: Impact }>): {
  options: { fresh?: boolean };
  isArmed: boolean;
  safeguard: ReactNode;
} {
  const [fresh, setFresh] = useState(false);
  const agents = preview.data?.impact.agents ?? [];
  const isLost = ({ wayBack, agent }: AgentImpact): boolean =>
    wayBack?.kind === "lost" &&
    !isLive(agent) &&
    (preview.data?.impact.verb === "wake" || agent.phase === "paused");
  // It would apply to all of them, so it is offered only when none has a conversation to lose.
  const isOffered = agents.some(isLost) && !agents.some(({ wayBack }) => wayBack?.kind === "resume");
  return {
    options: isOffered && fresh ? { fresh } : {},
    isArmed: !isOffered || fresh,
    safeguard: isOffered && (
      <Choice checked={fresh} onChange={setFresh} hint="Its handoff, if there is one, is the first message.">
        Start a new conversation instead
      </Choice>
    ),
  };
}

export function WakeDialog({ targets }: VerbDialogProps): ReactNode {
  const when = useWhen();
  const [carriesOn, setCarriesOn] = useState(true);
  const preview = useImpact(
    "wake",
    targets.map(({ id }) => id),
    { at: when.options.at },
  );
  const freshStart = useFreshStart(preview);
  // A hibernated agent's turn is on record. Any other's is read from its transcript at the wake.
  const mayBeMidTurn = preview.data?.impact.agents.some(
    ({ agent, wayBack }) =>
      wayBack?.kind === "resume" && (agent.snapshot?.wasMidTurn ?? agent.phase !== "hibernated"),
  );
  return (
    <VerbShell
      verb="wake"
      isArmed={freshStart.isArmed}
      options={{ ...freshStart.options, continue: (mayBeMidTurn && carriesOn) || undefined }}
      safeguard={
        <>
          {freshStart.safeguard}
          {mayBeMidTurn && (
            <Choice
              checked={carriesOn}
              onChange={setCarriesOn}
              hint="An agent that had finished is left in peace."
            >
              Tell it to carry on, if it was stopped in the middle of a turn
            </Choice>
          )}
        </>
      }
      when={when}
      targets={targets}
      preview={preview}
      description="Starts a new run of the agent."
    >
      {(affected) => (
        <Facts>
          <Fact name="Starts">
            <Reach affected={affected} />
          </Fact>
          <Fact name="How">
            <RestartNotes affected={affected} />
          </Fact>
        </Facts>
      )}
    </VerbShell>
  );
}

export function UnpauseDialog({ targets }: VerbDialogProps): ReactNode {
  const preview = useImpact(
    "unpause",
    targets.map(({ id }) => id),
  );
  const freshStart = useFreshStart(preview);
  return (
    <VerbShell
      verb="unpause"
      {...freshStart}
      targets={targets}
      preview={preview}
      description="Undoes the pause: the agent runs again, and can be woken or given children."
    >
      {(affected) => {
        const live = affected.filter(({ agent }) => isLive(agent));
        const stopped = affected.filter(({ agent }) => agent.phase === "paused" && !agent.frozen);
        const gated = affected.filter((impact) => !live.includes(impact) && !stopped.includes(impact));
        const gate = targets.length === 1 ? affected[0]?.agent.gate : null;
        return (
          <Facts>
            <Fact name="Paused by">
              {gate && (
                <>
                  {gate.by.name}, <Timestamp at={gate.at} />
                  {gate.reason && (
                    <>
                      : <bdi>{gate.reason}</bdi>
                    </>
                  )}
                </>
              )}
            </Fact>
            <Fact name="Resumes">{live.length > 0 && <Reach affected={live} />}</Fact>
            <Fact name="Starts">{stopped.length > 0 && <Reach affected={stopped} />}</Fact>
            <Fact name="How">{stopped.length > 0 && <RestartNotes affected={stopped} />}</Fact>
            <Fact name="Stays down">{gated.length > 0 && <Reach affected={gated} />}</Fact>
          </Facts>
        );
      }}
    </VerbShell>
  );
}
