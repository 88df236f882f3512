import { type ReactNode, useState } from "react";
import { useFleetImpact } from "../data/queries";
import { useActions } from "../data/session";
import { Choice } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Reach, SparesFact } from "./impact-facts";
import { VerbShell } from "./verb-shell";

export function PauseAllDialog(): ReactNode {
  const { pauseFleet } = useActions();
  return (
    <VerbShell
      verb="pause"
      preview={useFleetImpact({ verb: "pause" })}
      wholeFleet={{ title: "Pause all", send: (reason) => pauseFleet({ reason }), needsNoPreview: true }}
      description="The emergency brake. It pauses every agent at once, services and protected ones too, and nothing can be spawned or woken until it is lifted."
    >
      {(affected, impact) => (
        <Facts>
          {Object.entries({ freeze: "Freezes", stop: "Stops", gate: "Only gates" }).map(([way, name]) => {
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
          <Fact name={keepPaused ? "Leaves paused" : "Resumes"}>
            <Reach affected={affected} />
          </Fact>
        </Facts>
      )}
    </VerbShell>
  );
}
