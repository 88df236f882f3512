import { type ReactNode, useState } from "react";
import { useImpact } from "../data/queries";
import { Choice } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Timestamp } from "../ui/text";
import { fateOfWork, KeepsFact, memoryOf, Reach, SparesFact, WorkAtRisk } from "./impact-facts";
import { RestartNotes } from "./restart-notes";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { useWhen } from "./when";

export function HibernateDialog({ targets }: VerbDialogProps): ReactNode {
  const when = useWhen({ offersAfterTurn: true });
  const [asksAgent, setAsksAgent] = useState(false);
  const [wakesAtReset, setWakesAtReset] = useState(true);
  const preview = useImpact(
    "hibernate",
    targets.map(({ id }) => id),
    { at: when.options.at },
  );
  const reached = preview.data?.impact.agents ?? [];
  const resets = reached
    .filter(({ named }) => named)
    .map(({ agent }) => agent.alerts.find(({ kind }) => kind === "rate-limited")?.until);
  const resetAt = !when.options.at && resets.every(Boolean) && resets.sort().at(-1);
  const choices = (
    <>
      {resetAt && (
        <Choice checked={wakesAtReset} onChange={setWakesAtReset} hint="It is then told to carry on.">
          Wake it when its limit ends, <Timestamp at={resetAt} />
        </Choice>
      )}
      {reached.some(({ cannotBeAsked }) => !cannotBeAsked) && (
        <Choice
          checked={asksAgent}
          onChange={setAsksAgent}
          hint="That takes a turn. Otherwise Curfew writes one from the transcript."
        >
          Ask the agent for a handoff first
        </Choice>
      )}
    </>
  );
  return (
    <VerbShell
      verb="hibernate"
      targets={targets}
      preview={preview}
      when={when}
      options={{
        handoff: asksAgent ? "agent" : undefined,
        untilReset: (resetAt && wakesAtReset) || undefined,
      }}
      safeguard={choices}
      description="Ends its turn, saves a handoff, ends every process, and keeps the agent on the fleet to be woken later."
    >
      {(affected, impact) => (
        <>
          <Facts>
            <Fact name="Stops">
              <Reach affected={affected} />
            </Fact>
            <Fact name="Frees">
              {affected.some(({ processes }) => processes.length > 0) && `${memoryOf(affected)} of memory`}
            </Fact>
            <KeepsFact affected={affected} />
            <SparesFact impact={impact} />
            <Fact name="On wake">
              <RestartNotes handoff={asksAgent ? "asked" : "asked if in doubt"} affected={affected} />
            </Fact>
          </Facts>
          <WorkAtRisk affected={affected}>
            <p className="text-xs">{fateOfWork(affected)}</p>
          </WorkAtRisk>
        </>
      )}
    </VerbShell>
  );
}
