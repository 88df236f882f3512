import { type ReactNode, useState } from "react";
import { hasEnded, isKeptAfterExit } from "@/lib/model/phases";
import type { AgentImpact } from "@/lib/model/shapes/impact";
import { groupBy } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import { useFleetImpact } from "../data/queries";
import { useActions } from "../data/session";
import { Choice } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import { Reach, SparesFact } from "./impact-facts";
import { VerbShell } from "./verb-shell";

export function PauseAllDialog(): ReactNode {
  const { pauseFleet } = useActions();
  const [isAccepted, setAccepted] = useState(false);
  const preview = useFleetImpact({ verb: "pause", acceptLoss: isAccepted });
  const { agents = [], spared = [] } = preview.data?.impact ?? {};
  const costly = [
    ...spared.filter(({ loss }) => loss !== undefined),
    ...agents.filter(({ loss }) => loss?.takesWork).map(({ agent }) => agent),
  ];
  // By id, so that the loss is not accepted for an agent that started after the preview.
  const acceptLoss = isAccepted && costly.map(({ id }) => id);
  return (
    <VerbShell
      verb="pause"
      preview={preview}
      wholeFleet={{
        title: "Pause all",
        send: (reason, includeUnadopted) => pauseFleet({ reason, acceptLoss, includeUnadopted }),
        coversUnadopted: "pause",
        needsNoPreview: true,
      }}
      description="The emergency brake. It pauses every agent at once, services and protected ones too, and nothing can be spawned or woken until it is lifted."
      safeguard={
        costly.length > 0 && (
          <Choice
            checked={isAccepted}
            onChange={setAccepted}
            hint="Each repository is copied out first. Everything else on the disk is lost."
          >
            Also pause <Name>{listSome(costly.map(({ name }) => name))}</Name>, and destroy{" "}
            {costly.length === 1 ? "its disk" : "their disks"}
          </Choice>
        )
      }
    >
      {(affected, impact) => (
        <Facts>
          {Object.entries({ freeze: "Freezes", stop: "Stops", gate: "Keeps stopped" }).map(([way, name]) => {
            const some = affected.filter(({ pauseBy }) => pauseBy === way);
            return (
              <Fact key={way} name={name}>
                {some.length > 0 && <Reach affected={some} />}
              </Fact>
            );
          })}
          <SparesFact impact={impact} />
          <Fact name="Interrupts">
            {affected.some(({ agent }) => agent.operation) &&
              "Kills and hibernations that have not sent a signal yet."}
          </Fact>
          <Fact name="Keeps running">
            Anything that they started elsewhere, such as a container or a CI job.
          </Fact>
        </Facts>
      )}
    </VerbShell>
  );
}

function fateOf({ agent, refusal }: AgentImpact): string {
  if (refusal) return "Leaves paused";
  if (agent.phase === "hibernated") return "Leaves asleep";
  if (!hasEnded(agent)) return "Resumes";
  return isKeptAfterExit(agent) && !agent.hibernatedInBatchId ? "Starts again" : "Has ended";
}

export function UnpauseAllDialog(): ReactNode {
  const { unpauseFleet } = useActions();
  const [keepPaused, setKeepPaused] = useState(false);
  return (
    <VerbShell
      verb="unpause"
      preview={useFleetImpact({ verb: "unpause" })}
      wholeFleet={{
        title: "Unpause all",
        send: (reason) => unpauseFleet({ reason, keepPaused }),
        needsNoPreview: true,
      }}
      description="Lets agents be spawned and woken again. One that was paused before the brake stays paused."
      safeguard={
        <Choice checked={keepPaused} onChange={setKeepPaused} hint="To bring them back one at a time.">
          Leave the agents paused
        </Choice>
      }
    >
      {(affected) => (
        <Facts>
          {[
            ...groupBy(affected, (one) =>
              keepPaused && !hasEnded(one.agent) ? "Leaves paused" : fateOf(one),
            ),
          ].map(([fate, some]) => (
            <Fact key={fate} name={fate}>
              <Reach affected={some.map((one) => ({ ...one, named: true }))} />
            </Fact>
          ))}
        </Facts>
      )}
    </VerbShell>
  );
}
