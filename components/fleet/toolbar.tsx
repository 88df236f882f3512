import { Plus, User } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { unique } from "@/lib/util/collections";
import { IfAllowed } from "../data/me";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { FilterSelect, SearchField } from "../ui/fields";
import { GROUPINGS } from "./arrange";
import type { ViewProps } from "./use-fleet-view";

export function Toolbar({ agents, view, setView }: ViewProps & { agents: AgentView[] }): ReactNode {
  const { open } = useDialogs();
  const choices = (field: "workspace" | "backend"): string[] =>
    unique(agents.map((agent) => agent[field])).sort();
  return (
    <div className="flex flex-wrap items-center gap-2">
      <div className="flex max-sm:min-w-0 max-sm:flex-1">
        <SearchField label="Search agents" value={view.q} onChange={(q) => setView({ q })} />
      </div>
      <div className="flex gap-2 max-sm:order-last max-sm:w-full max-sm:overflow-x-auto">
        <Button
          aria-pressed={view.mine}
          title="Only the agents that you own"
          className="font-normal text-muted aria-pressed:border-accent/60 aria-pressed:bg-accent/10 aria-pressed:text-ink"
          onClick={() => setView({ mine: !view.mine })}
        >
          <User /> Mine
        </Button>
        <FilterSelect
          label="Workspace"
          any="Workspace"
          value={view.workspace}
          options={choices("workspace")}
          onChange={(workspace) => setView({ workspace })}
        />
        <FilterSelect
          label="Backend"
          any="Backend"
          value={view.backend}
          options={choices("backend")}
          onChange={(backend) => setView({ backend })}
        />
        <FilterSelect
          label="Grouping"
          any="Group by tree"
          value={view.group}
          options={GROUPINGS}
          nameOf={(group) => `Group by ${group}`}
          onChange={(group) => setView({ group })}
        />
      </div>
      <IfAllowed to="spawn agents">
        <Button variant="primary" className="ml-auto" onClick={() => open({ kind: "new-agent" })}>
          <Plus /> New agent
        </Button>
      </IfAllowed>
    </div>
  );
}
