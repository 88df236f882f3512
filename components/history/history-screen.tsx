"use client";

import { Download, History, SearchX } from "lucide-react";
import { Tabs } from "radix-ui";
import { type ReactNode, useDeferredValue } from "react";
import type { Query } from "@/lib/util/query";
import { useEvents, useOverview } from "../data/queries";
import { apiUrl } from "../data/read";
import { Button } from "../ui/button";
import { EmptyState } from "../ui/empty-state";
import { LoadState } from "../ui/load-state";
import { Menu, MenuItem, MenuLabel } from "../ui/menu";
import { PANEL_CLASS } from "../ui/panel";
import { OlderButton } from "./event-timeline";
import { HistoryFilters } from "./history-filters";
import { IntegrityBar } from "./integrity-bar";
import { LogTable } from "./log-table";
import { OutcomeChart } from "./outcome-chart";
import { OutcomeTable } from "./outcome-table";
import { filterOf, type HistoryViewProps, isFiltered, NO_FILTERS, useHistoryView } from "./use-history-view";

const TAB_CLASS =
  "-mb-px border-transparent border-b-2 pb-2.5 font-medium text-muted hover:text-ink data-[state=active]:border-accent data-[state=active]:text-ink";

function ExportMenu({ filter }: { filter: Query }): ReactNode {
  const download = (format: string) => (): void =>
    window.location.assign(apiUrl("/log/export", { ...filter, format }));
  return (
    <Menu
      trigger={
        <Button className="mb-1.5 ml-auto">
          <Download /> Export
        </Button>
      }
    >
      <MenuLabel>Everything that matches</MenuLabel>
      <MenuItem onSelect={download("csv")}>CSV</MenuItem>
      <MenuItem onSelect={download("jsonl")}>JSON Lines</MenuItem>
    </Menu>
  );
}

function Results({ filter, view, setView }: HistoryViewProps & { filter: Query }): ReactNode {
  const query = useEvents(filter);
  const events = query.data?.pages.flatMap((page) => page.events);
  if (!events) return <LoadState what="history" query={query} />;
  if (events.length === 0 && isFiltered(view)) {
    return (
      <EmptyState icon={SearchX} title="Nothing matches">
        <Button onClick={() => setView(NO_FILTERS)}>Clear the filters</Button>
      </EmptyState>
    );
  }
  if (events.length === 0) {
    return (
      <EmptyState
        icon={History}
        title="Nothing has been stopped yet"
        text="Every kill, hibernation, pause and outside death will be here, with who, why and what happened."
      />
    );
  }
  return (
    <>
      {view.tab === "outcomes" ? <OutcomeTable events={events} /> : <LogTable events={events} />}
      <OlderButton query={query} />
    </>
  );
}

export function HistoryScreen(): ReactNode {
  const { view, setView } = useHistoryView();
  const filter = filterOf({ ...view, q: useDeferredValue(view.q) });
  const overview = useOverview(filter).data;
  return (
    <Tabs.Root value={view.tab} onValueChange={(tab) => setView({ tab: tab === "log" ? "log" : "outcomes" })}>
      <h1 className="sr-only">History</h1>
      <div className="flex items-end border-b">
        <Tabs.List aria-label="History" className="flex gap-5">
          <Tabs.Trigger value="outcomes" className={TAB_CLASS}>
            Terminations and holds
          </Tabs.Trigger>
          <Tabs.Trigger value="log" className={TAB_CLASS}>
            Lifecycle log
          </Tabs.Trigger>
        </Tabs.List>
        <ExportMenu filter={filter} />
      </div>
      <Tabs.Content value={view.tab} tabIndex={-1} className="mt-3 space-y-2.5 outline-none">
        {view.tab === "log" ? <IntegrityBar /> : <OutcomeChart overview={overview} />}
        <HistoryFilters overview={overview} view={view} setView={setView} />
        <div className={PANEL_CLASS}>
          <Results key={view.tab} filter={filter} view={view} setView={setView} />
        </div>
      </Tabs.Content>
    </Tabs.Root>
  );
}
