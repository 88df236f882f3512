import { Pause, Power } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { plural } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useAdoptable, useFleet, useFleetGate } from "../data/queries";
import { Button } from "../ui/button";
import { Timestamp } from "../ui/text";
import { useDialogs } from "./dialogs";

export function FleetButtons(): ReactNode {
  const { open } = useDialogs();
  return (
    <>
      <IfAllowed to="pause the whole fleet">
        <Button aria-label="Pause all" className="max-lg:px-2!" onClick={() => open({ kind: "pause-all" })}>
          <Pause /> <span className="max-lg:hidden">Pause all</span>
        </Button>
      </IfAllowed>
      <IfAllowed to="request operations">
        <Button
          aria-label="Stop all"
          className="text-danger max-lg:px-2!"
          onClick={() => open({ kind: "stop-all" })}
        >
          <Power /> <span className="max-lg:hidden">Stop all</span>
        </Button>
      </IfAllowed>
    </>
  );
}

/** The agents that Pause all spared. The others are gated from the start. */
function StillRunning(): ReactNode {
  const count = (useFleet().data ?? []).filter(({ phase, gate }) => phase === "running" && !gate).length;
  return (
    count > 0 && <strong className="font-medium text-warn">{plural(count, "agent")} still running. </strong>
  );
}

function NotCovered(): ReactNode {
  const { open } = useDialogs();
  const count = (useAdoptable().data?.sessions ?? []).filter(({ isUncovered }) => isUncovered).length;
  if (count === 0) return null;
  return (
    <>
      <button
        type="button"
        className="font-medium text-warn underline"
        onClick={() => open({ kind: "pause-all" })}
      >
        {plural(count, "agent outside it still runs", "agents outside it still run")}.
      </button>{" "}
    </>
  );
}

/** Shown on every page while the whole fleet is paused. */
export function FleetPausedBanner(): ReactNode {
  const { open } = useDialogs();
  const gate = useFleetGate().data?.gate;
  if (!gate) return null;
  return (
    <section aria-label="The fleet is paused" className="border-cool/25 border-b bg-cool/8">
      <div className="mx-auto flex max-w-400 items-center gap-2.5 px-3 py-1.5 sm:px-5">
        <Pause className="size-3.5 shrink-0 fill-current text-cool" />
        <p className="wrap-anywhere mr-auto line-clamp-3">
          <Link href={`/batches/${gate.batchId}`} className="font-medium hover:underline">
            The whole fleet was paused by {gate.by.name}, <Timestamp at={gate.at} withDay={false} />.
          </Link>{" "}
          <StillRunning />
          <IfAllowed to="adopt agents">
            <NotCovered />
          </IfAllowed>
          <span className="text-muted">
            Nothing can be spawned or woken.{" "}
            {gate.reason && (
              <q>
                <bdi>{gate.reason}</bdi>
              </q>
            )}
          </span>
        </p>
        <IfAllowed to="pause the whole fleet">
          <Button size="small" onClick={() => open({ kind: "unpause-all" })}>
            Unpause all…
          </Button>
        </IfAllowed>
      </div>
    </section>
  );
}
