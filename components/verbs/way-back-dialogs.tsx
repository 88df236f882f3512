import type { ReactNode } from "react";
import { isLive } from "@/lib/agents/phases";
import { useImpact } from "../data/queries";
import { Fact, Facts } from "../ui/panel";
import { Moment } from "../ui/text";
import { Reach } from "./impact-facts";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { WayBack } from "./way-back";

export function WakeDialog({ targets }: VerbDialogProps): ReactNode {
  const preview = useImpact(
    "wake",
    targets.map(({ id }) => id),
  );
  return (
    <VerbShell verb="wake" targets={targets} preview={preview} description="Starts a new run of the agent.">
      {(affected) => (
        <Facts>
          <Fact name="Starts">
            <Reach affected={affected} />
          </Fact>
          <Fact name="How">
            <WayBack affected={affected} />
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
  return (
    <VerbShell
      verb="unpause"
      targets={targets}
      preview={preview}
      description="Clears the gate, and undoes what the pause did."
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
                  {gate.by.name}, <Moment at={gate.at} />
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
            <Fact name="How">{stopped.length > 0 && <WayBack affected={stopped} />}</Fact>
            <Fact name="Stays down">{gated.length > 0 && <Reach affected={gated} />}</Fact>
          </Facts>
        );
      }}
    </VerbShell>
  );
}
