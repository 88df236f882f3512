import { parseAsBoolean, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type FleetView, GROUPINGS, SHOWS, type Show, SORTS, type Sort } from "./arrange";

const PARSERS = {
  q: parseAsString.withDefault(""),
  show: parseAsStringLiteral(Object.keys(SHOWS) as Show[]),
  mine: parseAsBoolean.withDefault(false),
  workspace: parseAsString,
  backend: parseAsString,
  group: parseAsStringLiteral(GROUPINGS),
  sort: parseAsStringLiteral(Object.keys(SORTS) as Sort[]),
  reverse: parseAsBoolean.withDefault(false),
};

export interface ViewProps {
  view: FleetView;
  setView(changes: Partial<FleetView>): void;
}

/** Filters, sort and grouping live in the URL, so that a view can be reloaded and shared. */
export function useFleetView(): ViewProps {
  const [view, setView] = useQueryStates(PARSERS);
  return { view, setView };
}
