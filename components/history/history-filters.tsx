import type { ReactNode } from "react";
import { OUTCOMES, VERBS } from "@/db/types";
import type { Overview } from "@/lib/log/overview";
import { VERB_WORDS } from "@/lib/operations/wording";
import { capitalise } from "@/lib/util/format";
import { Button } from "../ui/button";
import { CONTROL_CLASS, FilterSelect, SearchField } from "../ui/fields";
import { type HistoryViewProps, isFiltered, NO_FILTERS } from "./use-history-view";

function DayField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string | null;
  onChange(day: string | null): void;
}): ReactNode {
  return (
    <label className="flex items-center gap-1.5 text-faint">
      {label}
      <input
        type="date"
        value={value ?? ""}
        onChange={(event) => onChange(event.target.value || null)}
        className={`${CONTROL_CLASS} ${value ? "border-accent/60 text-ink" : "text-muted"}`}
      />
    </label>
  );
}

export function HistoryFilters({
  overview,
  view,
  setView,
}: HistoryViewProps & { overview: Overview | undefined }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2">
      <SearchField label="Search history" value={view.q} onChange={(q) => setView({ q })} />
      <div className="flex items-center gap-2 max-sm:w-full max-sm:overflow-x-auto sm:contents">
        <FilterSelect
          label="Agent"
          any="Agent"
          value={view.agent}
          options={overview?.agents ?? []}
          onChange={(agent) => setView({ agent })}
        />
        <FilterSelect
          label="Verb"
          any="Verb"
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
          label="Actor"
          any="Actor"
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
        <DayField label="From" value={view.from} onChange={(from) => setView({ from })} />
        <DayField label="To" value={view.to} onChange={(to) => setView({ to })} />
        {isFiltered(view) && (
          <Button variant="ghost" onClick={() => setView(NO_FILTERS)}>
            Clear
          </Button>
        )}
      </div>
    </div>
  );
}
