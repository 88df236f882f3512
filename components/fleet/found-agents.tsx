import { Radar } from "lucide-react";
import type { ReactNode } from "react";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { listSome, plural } from "@/lib/util/format";
import { useCan } from "../data/me";
import { useAdoptable, useAdoptionSettings } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { Name } from "../ui/text";

/** The agents that would join, for someone who may turn that on. Empty once it is on. */
export function useWatchable(): Adoptable[] {
  const settings = useAdoptionSettings().data;
  const sessions = useAdoptable().data?.sessions ?? [];
  const mayTurnOn = useCan("change the settings") && settings && !settings.auto && !settings.isAutoFixed;
  return mayTurnOn ? sessions.filter(({ mayJoin }) => mayJoin) : [];
}

export function WatchAllButton({ size }: { size?: "small" }): ReactNode {
  const watching = useAction(useActions().setAdoption);
  return (
    <>
      <Button
        size={size}
        variant="primary"
        busy={watching.isPending}
        onClick={() => watching.mutate({ auto: true })}
      >
        Watch them all, and new ones too
      </Button>
      <ErrorNotice error={watching.error} />
    </>
  );
}

/** What the first screen leads with, where agents already run. */
export function FoundAgents({ found }: { found: Adoptable[] }): ReactNode {
  const { open } = useDialogs();
  return (
    <section
      aria-label="Agents found"
      className={`${PANEL_CLASS} flex flex-col items-center border-accent/40 p-6 text-center`}
    >
      <Radar className="size-8 text-accent" />
      <h2 className="mt-3 font-semibold text-xl tracking-tight">{plural(found.length, "agent")} found</h2>
      <p className="wrap-anywhere mt-2">
        <Name>
          {listSome(
            found.map(({ name, foundName }) => foundName?.name ?? name),
            12,
          )}
        </Name>
      </p>
      <p className="mt-2 max-w-md text-muted">
        Watching types nothing and stops nothing. Each stays in its window, and can be taken off the fleet
        again.
      </p>
      <div className="mt-4 flex flex-wrap justify-center gap-2">
        <WatchAllButton />
        <Button onClick={() => open({ kind: "adopt" })}>Choose…</Button>
      </div>
    </section>
  );
}
