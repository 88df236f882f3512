import type { ReactNode } from "react";
import { useImpact } from "../data/queries";
import { Fact, Facts } from "../ui/panel";
import { fateOfWork, KeepsFact, memoryOf, Reach, SparesFact, WorkAtRisk } from "./impact-facts";
import { RestartNotes } from "./restart-notes";
import { type VerbDialogProps, VerbShell } from "./verb-shell";

export function HibernateDialog({ targets }: VerbDialogProps): ReactNode {
  const preview = useImpact(
    "hibernate",
    targets.map(({ id }) => id),
  );
  return (
    <VerbShell
      verb="hibernate"
      targets={targets}
      preview={preview}
      description="Asks for a handoff where it can, ends every process, and keeps the agent on the fleet to be woken later."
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
              <RestartNotes isBeforeHandoff affected={affected} />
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
