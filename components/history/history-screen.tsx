"use client";

import { History, SearchX } from "lucide-react";
import { Tabs } from "radix-ui";
import { type ReactNode, useDeferredValue } from "react";
import { explain, isCurfewError } from "@/lib/util/errors";
import { whyNotATime } from "@/lib/util/time";
import type { LogFilter } from "../data/queries";
import { useEvents, useIntegrity, useOverview } from "../data/queries";
import { Button } from "../ui/button";
import { EmptyState } from "../ui/empty-state";
import { LoadState } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { OlderButton } from "../ui/older-button";
import { PANEL_CLASS } from "../ui/panel";
import { TAB_CLASS } from "../ui/tabs";
import { ZoneProvider } from "../ui/time-zone";
import { ExportMenu, useExport } from "./export-menu";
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
import { ZoneNote } from "./zone";

function Results({ filter, view, setView }: HistoryViewProps & { filter: LogFilter }): ReactNode {
  const query = useEvents({ ...filter, withTasks: true });
  const events = query.data?.pages.flatMap((page) => page.events);
  const { error } = query;
  // Trying again cannot help a filter that was refused.
  if (isCurfewError(error) && (error.code === "INVALID_ARGUMENT" || error.code === "NOT_FOUND")) {
    return (
      <div role="alert">
        <EmptyState icon={SearchX} title="These filters cannot be used" text={explain(error)}>
          <Button onClick={() => setView(NO_FILTERS)}>Clear the filters</Button>
        </EmptyState>
      </div>
    );
  }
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
        text="When an agent is killed, hibernated or paused, or exits by itself, you will see here who, why and what happened."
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
  const { view, setView, zone } = useHistoryView();
  const filter = filterOf({ ...view, q: useDeferredValue(view.q) }, zone);
  const exporting = useExport(filter);
  const unreadable = [view.from, view.to].find(isUnreadable);
  const isBroken = useIntegrity().data?.integrity?.ok === false;
  const overview = useOverview(filter).data;
  return (
    <ZoneProvider zone={zone}>
      <Tabs.Root
        value={view.tab}
        onValueChange={(tab) => setView(tab === "log" ? { tab } : { tab: "outcomes", view: null })}
      >
        <h1 className="sr-only">History</h1>
        <div className="flex min-h-10 items-end border-b">
          <Tabs.List aria-label="History" className="flex gap-5">
            <Tabs.Trigger value="outcomes" className={TAB_CLASS}>
              Stops and pauses
            </Tabs.Trigger>
            <Tabs.Trigger value="log" className={TAB_CLASS}>
              All events
            </Tabs.Trigger>
          </Tabs.List>
          <ExportMenu onChoose={exporting.start} />
        </div>
        <Tabs.Content value={view.tab} tabIndex={-1} className="mt-3 space-y-2.5 outline-none">
          {exporting.error && (
            <Notice tone="danger" role="alert" title="Nothing was exported.">
              {explain(exporting.error)}
            </Notice>
          )}
          {(view.tab === "log" || isBroken) && <IntegrityBar />}
          {view.tab === "outcomes" && <OutcomeChart overview={unreadable ? undefined : overview} />}
          <div className="flex flex-wrap items-center justify-between gap-2">
            <QuickViews view={view} setView={setView} />
            <ZoneNote onChange={(chosen) => setView({ zone: chosen })} />
          </div>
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
    </ZoneProvider>
  );
}
