import type { ReactNode } from "react";
import { OUTCOMES, VERBS } from "@/db/types";
import type { Overview } from "@/lib/model/shapes/log";
import { VERB_WORDS } from "@/lib/model/wording";
import { capitalise } from "@/lib/util/format";
import { Button } from "../ui/button";
import { FilterSelect, SearchField } from "../ui/fields";
import { AgentFilter } from "./agent-filter";
import { TypedFilter } from "./typed-filter";
import { type HistoryViewProps, isFiltered, isUnreadable, NO_FILTERS } from "./use-history-view";

export function HistoryFilters({
  overview,
  view,
  setView,
}: HistoryViewProps & { overview: Overview | undefined }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2">
      <SearchField label="Search history" value={view.q} onChange={(q) => setView({ q })} />
      <div className="flex items-center gap-2 max-sm:w-full max-sm:overflow-x-auto sm:contents">
        <AgentFilter value={view.agent} onChange={(agent) => setView({ agent })} />
        <FilterSelect
          label="Action"
          any="Action"
          value={view.verb}
          options={VERBS}
          nameOf={(verb) => VERB_WORDS[verb].label}
          onChange={(verb) => setView({ verb })}
        />
        <FilterSelect
          label="Outcome"
          any="Outcome"
          value={view.outcome}
          options={OUTCOMES}
          nameOf={(outcome) => capitalise(outcome)}
          onChange={(outcome) => setView({ outcome })}
        />
        <FilterSelect
          label="Who"
          any="Who"
          value={view.actor}
          options={overview?.actors ?? []}
          onChange={(actor) => setView({ actor })}
        />
        <FilterSelect
          label="Workspace"
          any="Workspace"
          value={view.workspace}
          options={overview?.workspaces ?? []}
          onChange={(workspace) => setView({ workspace })}
        />
        <TypedFilter
          label="From"
          placeholder="7d"
          value={view.from}
          isWrong={isUnreadable(view.from)}
          onChange={(from) => setView({ from })}
        />
        <TypedFilter
          label="To"
          placeholder="yesterday"
          value={view.to}
          isWrong={isUnreadable(view.to)}
          onChange={(to) => setView({ to })}
        />
        <TypedFilter
          label="Request id"
          placeholder="req_…"
          value={view.request}
          onChange={(request) => setView({ request })}
        />
        {isFiltered(view) && (
          <Button variant="ghost" onClick={() => setView(NO_FILTERS)}>
            Clear
          </Button>
        )}
      </div>
    </div>
  );
}
