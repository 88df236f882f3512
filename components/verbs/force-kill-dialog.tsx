import { type ReactNode, useState } from "react";
import { useImpact } from "../data/queries";
import { useDialogs } from "../shell/dialogs";
import { TextField } from "../ui/fields";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import { Alternative, fateOfWork, KeepsFact, Reach, SparesFact, WorkAtRisk } from "./impact-facts";
import { type VerbDialogProps, VerbShell } from "./verb-shell";
import { useWhen } from "./when";

/** The same text can be typed in more than one Unicode form, and spaces at its ends cannot be seen. */
function comparable(text: string): string {
  return text.normalize().replace(/\s+/g, " ").trim();
}

export function ForceKillDialog({ targets }: VerbDialogProps): ReactNode {
  const { openVerb } = useDialogs();
  const [typed, setTyped] = useState("");
  const when = useWhen();
  const preview = useImpact(
    "force-kill",
    targets.map(({ id }) => id),
  );
  const isResponsive =
    preview.data?.impact.agents.some(({ needsReason }) => needsReason) ?? preview.errorUpdateCount > 0;
  const isOne = targets.length === 1;
  const expected = isOne ? (targets[0]?.name ?? "") : String(targets.length);

  return (
    <VerbShell
      verb="force-kill"
      targets={targets}
      preview={preview}
      when={when}
      description="SIGKILL at once, then the same check that nothing is left."
      needsReason={isResponsive}
      isArmed={!isResponsive || comparable(typed) === comparable(expected)}
      safeguard={
        isResponsive && (
          <TextField
            mono
            label={
              <>
                Type {isOne ? "" : "the number of agents, "}
                <Name>{expected}</Name>
                {isOne ? "" : ","} to confirm
              </>
            }
            value={typed}
            onChange={setTyped}
          />
        )
      }
    >
      {(affected, impact) => (
        <>
          {isResponsive && affected.every(({ agent }) => !agent.operation) && (
            <Alternative
              question={
                isOne
                  ? "It is responsive, so it could still clean up after itself."
                  : "Some are responsive, so they could still clean up."
              }
              action="Kill gracefully instead"
              onChoose={() => openVerb("kill", targets)}
            />
          )}
          <Facts>
            <Fact name="Ends">
              <Reach affected={affected} />
            </Fact>
            <Fact name="Skips">
              The work check, the handoff, the warning and the grace period. A file that is being written may
              be left half done.
            </Fact>
            <KeepsFact affected={affected} />
            <SparesFact impact={impact} />
          </Facts>
          <WorkAtRisk affected={affected}>
            <p className="text-xs">{fateOfWork(affected)}</p>
          </WorkAtRisk>
          {affected.some(({ loss }) => loss?.copy === "never") && (
            <Alternative
              question="To keep its disk:"
              action="Hibernate instead"
              onChoose={() => openVerb("hibernate", targets)}
            />
          )}
        </>
      )}
    </VerbShell>
  );
}
