import { type inferParserType, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { OUTCOMES, VERBS } from "@/db/types";
import type { Query } from "@/lib/util/query";

const PARSERS = {
  tab: parseAsStringLiteral(["outcomes", "log"]).withDefault("outcomes"),
  q: parseAsString.withDefault(""),
  agent: parseAsString,
  verb: parseAsStringLiteral(VERBS),
  outcome: parseAsStringLiteral(OUTCOMES),
  actor: parseAsString,
  workspace: parseAsString,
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
function midnight(day: string | null, daysLater: number): string | null {
  const moment = new Date(`${day}T00:00`);
  // A year is still being typed until it has four digits.
  if (!(moment.getFullYear() > 1970 && moment.getFullYear() < 9999)) return null;
  moment.setDate(moment.getDate() + daysLater);
  return moment.toISOString();
}

export function filterOf({ tab, q, from, to, ...choices }: HistoryView): Query {
  return {
    ...choices,
    search: q.trim() || null,
    since: midnight(from, 0),
    until: midnight(to, 1),
    outcomesOnly: tab === "outcomes",
  };
}
