import { type inferParserType, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { OUTCOMES, VERBS } from "@/db/types";
import { LOG_VIEWS } from "@/lib/model/log-views";
import { parseTime } from "@/lib/util/time";
import type { LogFilter } from "../data/queries";
import { useOwnZone } from "./zone";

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
  zone: parseAsString,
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
  zone: null,
};

/** From and To travel with their time zone, so that a link means the same rows wherever it is opened. */
export function useHistoryView(): HistoryViewProps & { zone: string } {
  const [view, setQuery] = useQueryStates(PARSERS);
  const ownZone = useOwnZone();
  const zone = view.zone || (view.from || view.to ? "UTC" : ownZone);
  function setView(changes: Partial<HistoryView>): void {
    const { from, to } = { ...view, ...changes };
    const chosen = changes.zone === undefined ? zone : (changes.zone ?? ownZone);
    void setQuery({ ...changes, zone: from || to ? chosen : null });
  }
  return { view, setView, zone };
}

export function isFiltered({ tab: _tab, zone: _zone, ...filters }: HistoryView): boolean {
  return Object.values(filters).some(Boolean);
}

export function isUnreadable(text: string | null): boolean {
  return text !== null && !parseTime(text, "start");
}

export function filterOf({ tab, q, from, to, ...choices }: HistoryView, zone: string): LogFilter {
  return {
    ...choices,
    search: q.trim() || null,
    since: from,
    until: to,
    zone: from || to ? zone : null,
    outcomesOnly: tab === "outcomes",
  };
}
