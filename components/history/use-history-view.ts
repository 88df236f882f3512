import { type inferParserType, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { OUTCOMES, VERBS } from "@/db/types";
import { LOG_VIEWS } from "@/lib/model/log-views";
import { parseTime } from "@/lib/util/time";
import type { LogFilter } from "../data/queries";

const PARSERS = {
  tab: parseAsStringLiteral(["outcomes", "log"]).withDefault("outcomes"),
  q: parseAsString.withDefault(""),
  agent: parseAsString,
  verb: parseAsStringLiteral(VERBS),
  outcome: parseAsStringLiteral(OUTCOMES),
  actor: parseAsString,
  workspace: parseAsString,
  view: parseAsStringLiteral(LOG_VIEWS),
  request: parseAsString,
  from: parseAsString,
  to: parseAsString,
};

type HistoryView = inferParserType<typeof PARSERS>;

export interface HistoryViewProps {
  view: HistoryView;
  setView(changes: Partial<HistoryView>): void;
}

export const NO_FILTERS = {
  q: "",
  agent: null,
  verb: null,
  outcome: null,
  actor: null,
  workspace: null,
  view: null,
  request: null,
  from: null,
  to: null,
};

export function useHistoryView(): HistoryViewProps {
  const [view, setView] = useQueryStates(PARSERS);
  return { view, setView };
}

export function isFiltered({ tab: _, ...filters }: HistoryView): boolean {
  return Object.values(filters).some(Boolean);
}

/** A day starts at the reader's midnight, which need not be the server's. */
function momentOf(text: string | null, edge: "start" | "end"): string | null {
  const now = new Date();
  const moment = text && parseTime(text, edge, now);
  if (!moment) return null;
  // A span such as 7d is sent as typed: resolved here, it would change the query key at each render.
  return parseTime(text, edge, new Date(now.getTime() + 1))?.getTime() === moment.getTime()
    ? moment.toISOString()
    : text;
}

export function isUnreadable(text: string | null): boolean {
  return text !== null && !parseTime(text, "start");
}

export function filterOf({ tab, q, from, to, ...choices }: HistoryView): LogFilter {
  return {
    ...choices,
    search: q.trim() || null,
    since: momentOf(from, "start"),
    until: momentOf(to, "end"),
    outcomesOnly: tab === "outcomes",
  };
}
