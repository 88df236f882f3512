"use client";

import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { IfAllowed } from "../data/me";
import { useFleet } from "../data/queries";
import { Button } from "../ui/button";
import { EmptyState } from "../ui/empty-state";
import { LoadState } from "../ui/load-state";
import { PANEL_CLASS } from "../ui/panel";
import { AdoptStrip } from "./adopt-strip";
import { FleetTable } from "./fleet-table";
import { InterruptedBanner } from "./interrupted-banner";
import { SelectionBar } from "./selection-bar";
import { Tiles } from "./tiles";
import { Toolbar } from "./toolbar";
import { useFleetView } from "./use-fleet-view";
import { useSelection } from "./use-selection";
import { useStableRows } from "./use-stable-rows";
import { Welcome } from "./welcome";

function Fleet({ agents }: { agents: AgentView[] }): ReactNode {
  const { view, setView } = useFleetView();
  const [isPointedAt, setIsPointedAt] = useState(false);
  const table = useRef<HTMLDivElement>(null);
  // React reports no leaving if the row under the pointer was just replaced.
  useEffect(() => {
    function releaseOutside({ target }: PointerEvent): void {
      const isOutside = target instanceof Element && !table.current?.contains(target);
      if (isOutside && target.closest("header, main")) setIsPointedAt(false);
    }
    document.addEventListener("pointerover", releaseOutside);
    return () => document.removeEventListener("pointerover", releaseOutside);
  }, []);
  const rows = useStableRows(agents, view, isPointedAt);
  const selection = useSelection(rows);
  return (
    <div className="space-y-2.5">
      <Tiles agents={agents} view={view} setView={setView} />
      <InterruptedBanner agents={agents} />
      <IfAllowed to="adopt agents">
        <AdoptStrip isHeld={isPointedAt} />
      </IfAllowed>
      <Toolbar agents={agents} view={view} setView={setView} />
      <div
        ref={table}
        className={PANEL_CLASS}
        // Not on entering: a table that appears under a resting pointer has not been aimed at, and must still sort.
        onPointerMove={() => setIsPointedAt(true)}
        onPointerDown={() => setIsPointedAt(true)}
        onPointerLeave={() => setIsPointedAt(false)}
      >
        {rows.length > 0 ? (
          <FleetTable rows={rows} selection={selection} view={view} setView={setView} />
        ) : (
          <EmptyState
            icon={SearchX}
            title="No agent matches"
            text="The fleet is not empty: the filters hide it."
          >
            <Button
              onClick={() => setView({ q: "", show: null, mine: false, workspace: null, backend: null })}
            >
              Clear the filters
            </Button>
          </EmptyState>
        )}
      </div>
      <IfAllowed to="request operations">
        <SelectionBar agents={agents} rows={rows} selection={selection} />
      </IfAllowed>
    </div>
  );
}

export function FleetScreen(): ReactNode {
  const query = useFleet();
  const agents = query.data;
  // An empty list whose refetch is failing may be out of date.
  const isUnknown = !agents || (agents.length === 0 && query.isError);
  return (
    <>
      <h1 className="sr-only">Fleet</h1>
      {isUnknown ? (
        <div className={PANEL_CLASS}>
          <LoadState what="the fleet" query={query} />
        </div>
      ) : agents.length === 0 ? (
        <Welcome />
      ) : (
        <Fleet agents={agents} />
      )}
    </>
  );
}
