"use client";

import { Download, History, SearchX } from "lucide-react";
import { Tabs } from "radix-ui";
import { type ReactNode, useDeferredValue } from "react";
import type { InputOf } from "@/lib/api/calls";
import { whyNotATime } from "@/lib/util/time";
import type { LogFilter } from "../data/queries";
import { useEvents, useIntegrity, useOverview } from "../data/queries";
import { apiUrl } from "../data/read";
import { Button } from "../ui/button";
import { EmptyState } from "../ui/empty-state";
import { LoadState } from "../ui/load-state";
import { Menu, MenuItem, MenuLabel } from "../ui/menu";
import { Notice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { TAB_CLASS } from "../ui/tabs";
import { OlderButton } from "./event-timeline";
import { HistoryFilters } from "./history-filters";
import { IntegrityBar } from "./integrity-bar";
import { LogTable } from "./log-table";
import { OutcomeChart } from "./outcome-chart";
import { OutcomeTable } from "./outcome-table";
import { QuickViews } from "./quick-views";
import {
  filterOf,
  type HistoryViewProps,
  isFiltered,
  isUnreadable,
  NO_FILTERS,
  useHistoryView,
} from "./use-history-view";

function ExportMenu({ filter }: { filter: LogFilter }): ReactNode {
  const download = (format: InputOf<"GET /log/export">["format"]) => (): void =>
    window.location.assign(apiUrl("GET /log/export", { ...filter, format }));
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
      <MenuItem onSelect={download("text")}>Text, a line an event</MenuItem>
    </Menu>
  );
}

function Results({ filter, view, setView }: HistoryViewProps & { filter: LogFilter }): ReactNode {
  const query = useEvents({ ...filter, withTasks: true });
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
  const unreadable = [view.from, view.to].find(isUnreadable);
  const isBroken = useIntegrity().data?.integrity?.ok === false;
  const overview = useOverview(filter).data;
  return (
    <Tabs.Root
      value={view.tab}
      onValueChange={(tab) => setView(tab === "log" ? { tab } : { tab: "outcomes", view: null })}
    >
      <h1 className="sr-only">History</h1>
      <div className="flex min-h-10 items-end border-b">
        <Tabs.List aria-label="History" className="flex gap-5">
          <Tabs.Trigger value="outcomes" className={TAB_CLASS}>
            Terminations and holds
          </Tabs.Trigger>
          <Tabs.Trigger value="log" className={TAB_CLASS}>
            Lifecycle log
          </Tabs.Trigger>
        </Tabs.List>
        {!unreadable && <ExportMenu filter={filter} />}
      </div>
      <Tabs.Content value={view.tab} tabIndex={-1} className="mt-3 space-y-2.5 outline-none">
        {(view.tab === "log" || isBroken) && <IntegrityBar />}
        {view.tab === "outcomes" && <OutcomeChart overview={overview} />}
        <QuickViews view={view} setView={setView} />
        <HistoryFilters overview={overview} view={view} setView={setView} />
        {unreadable ? (
          <Notice tone="warn" role="alert" title={`${whyNotATime(unreadable)}.`} />
        ) : (
          <div className={PANEL_CLASS}>
            <Results key={view.tab} filter={filter} view={view} setView={setView} />
          </div>
        )}
      </Tabs.Content>
    </Tabs.Root>
  );
}
