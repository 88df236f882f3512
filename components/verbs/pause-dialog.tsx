import { type ReactNode, useState } from "react";
import { unique } from "@/lib/util/collections";
import { useImpact } from "../data/queries";
import { Choice } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Fact, Facts } from "../ui/panel";
import { memoryOf, Reach, SparesFact } from "./impact-facts";
import { RestartNotes } from "./restart-notes";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { useWhen } from "./when";

export function PauseDialog({ targets, issue }: VerbDialogProps): ReactNode {
  const [stop, setStop] = useState(false);
  const when = useWhen();
  const preview = useImpact(
    "pause",
    targets.map(({ id }) => id),
    { stop, at: when.options.at },
  );
  const couldFreeze = preview.data?.impact.agents.some(
    ({ pauseBy, freezeObstacle }) => pauseBy !== "gate" && !freezeObstacle,
  );
  return (
    <VerbShell
      verb="pause"
      targets={targets}
      preview={preview}
      when={when}
      options={{ stop, issues: issue ? [issue] : undefined }}
      isArmed={!preview.isPlaceholderData}
      description="Until it is unpaused the agent does nothing, and nothing wakes it or starts agents under it."
      safeguard={
        (stop || couldFreeze) && (
          <Choice
            checked={stop}
            onChange={setStop}
            hint="Frees its memory and ports, but unpause must then start it again."
          >
            Stop its processes instead of freezing them
          </Choice>
        )
      }
    >
      {(affected, impact) => {
        const [frozen = [], stopped = [], gated = []] = ["freeze", "stop", "gate"].map((way) =>
          affected.filter(({ pauseBy }) => pauseBy === way),
        );
        const obstacles = unique(
          [...stopped, ...gated].flatMap(({ freezeObstacle }) => freezeObstacle ?? []),
        );
        return (
          <>
            {obstacles.length > 0 && (
              <Notice
                tone="warn"
                title={
                  stopped.length > 0
                    ? "It cannot be frozen, so this pause closes it and Unpause starts it again."
                    : "It can be neither frozen nor started again, so it will run on."
                }
              >
                {obstacles.join(" ")}
              </Notice>
            )}
            <Facts>
              <Fact name="Freezes">{frozen.length > 0 && <Reach affected={frozen} />}</Fact>
              <Fact name="Stops">{stopped.length > 0 && <Reach affected={stopped} />}</Fact>
              <Fact name="Keeps stopped">{gated.length > 0 && <Reach affected={gated} />}</Fact>
              <Fact name="Also holds">{issue && `The issue ${issue}: no new agent can take it up.`}</Fact>
              <Fact name="Holds on to">
                {frozen.length > 0 &&
                  `${memoryOf(frozen)} of memory, and its ports. Open connections may time out.`}
              </Fact>
              <Fact name="Keeps running">
                Anything that it started elsewhere, such as a CI job{frozen.length > 0 && " or a container"}.
              </Fact>
              <SparesFact impact={impact} />
              <Fact name="On unpause">
                {stopped.length > 0 ? (
                  <RestartNotes affected={stopped} />
                ) : (
                  frozen.length > 0 && "It carries on exactly where it was."
                )}
              </Fact>
            </Facts>
          </>
        );
      }}
    </VerbShell>
  );
}
