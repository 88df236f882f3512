import type { ReactNode } from "react";
import type { Activity } from "@/lib/backends/harnesses/activity";
import { listSome } from "@/lib/util/format";
import { useImpact } from "../data/queries";
import { Fact, Facts } from "../ui/panel";
import { Name } from "../ui/text";
import { type VerbDialogProps, VerbShell } from "./verb-shell";

export function InterruptDialog({ targets }: VerbDialogProps): ReactNode {
  const preview = useImpact(
    "interrupt",
    targets.map(({ id }) => id),
  );
  return (
    <VerbShell
      verb="interrupt"
      targets={targets}
      preview={preview}
      description="Ends the turn, as Escape does. The agent keeps running, and waits for a message."
    >
      {(affected) => {
        const those = (...activities: Activity[]): ReactNode => {
          const names = affected
            .filter(({ agent }) => activities.includes(agent.activity))
            .map(({ agent }) => agent.name);
          return names.length > 0 && <Name>{listSome(names)}</Name>;
        };
        return (
          <Facts>
            <Fact name="Ends the turn of">{those("working", "unresponsive", "unknown")}</Fact>
            <Fact name="Says no for">{those("waiting")}</Fact>
            <Fact name="Already idle">{those("idle")}</Fact>
          </Facts>
        );
      }}
    </VerbShell>
  );
}
