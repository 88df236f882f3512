import { RotateCw } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { describeDrift, describeOffer } from "@/lib/model/drift-wording";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { DriftView } from "@/lib/model/shapes/snapshots";
import { useDrift } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter } from "../ui/dialog";
import { ErrorNotice } from "../ui/notice";
import { DriftedFiles } from "./drift";

export function Restart({ agent, hasHandoff }: { agent: AgentView; hasHandoff: boolean }): ReactNode {
  const router = useRouter();
  const { restartRescue } = useActions();
  const restart = useAction((restore: boolean) => restartRescue(agent.id, { restore }));
  const comparison = useDrift(agent.id);
  const [isComparing, setIsComparing] = useState(false);
  const [drift, setDrift] = useState<DriftView | null>(null);
  const obstacle = agent.wakeObstacle ?? (agent.gate && "It is paused. Unpause it first.");

  const start = (restore: boolean): void =>
    restart.mutate(restore, { onSuccess: (started) => router.push(`/agents/${started.agent?.id}`) });

  /** The directory may have changed since the page was loaded. */
  async function compareThenStart(): Promise<void> {
    setIsComparing(true);
    const found = (await comparison.refetch()).data?.drift;
    setIsComparing(false);
    if (found?.state === "different") setDrift(found);
    else start(false);
  }

  const startButton = (restore: boolean, label: string, isPrimary: boolean): ReactNode => (
    <Button
      variant={isPrimary ? "primary" : "plain"}
      disabled={restart.isPending}
      busy={restart.isPending && restart.variables === restore}
      onClick={() => start(restore)}
    >
      {label}
    </Button>
  );

  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5">
        <Button
          variant="primary"
          disabled={obstacle !== null}
          busy={isComparing || restart.isPending}
          onClick={compareThenStart}
        >
          <RotateCw /> Start a new agent here
        </Button>
        <p className="text-muted text-xs">
          {obstacle ??
            `Same command and directory${hasHandoff ? ", with the handoff as its first message" : ""}.`}
        </p>
      </div>
      {drift ? (
        <Dialog
          title="Start a new agent here"
          description={describeDrift(drift)}
          onClose={() => setDrift(null)}
        >
          <DialogBody>
            <DriftedFiles {...drift} />
            {drift.restorable > 0 && <p className="wrap-anywhere text-muted">{describeOffer(drift)}</p>}
            <ErrorNotice error={restart.error} />
          </DialogBody>
          <DialogFooter>
            <Button data-autofocus onClick={() => setDrift(null)}>
              Cancel
            </Button>
            {startButton(false, "Start as it is", drift.restorable === 0)}
            {drift.restorable > 0 && startButton(true, "Put the files back and start", true)}
          </DialogFooter>
        </Dialog>
      ) : (
        <ErrorNotice error={restart.error} />
      )}
    </>
  );
}
