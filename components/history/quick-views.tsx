import clsx from "clsx";
import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { type HistoryViewProps, NO_FILTERS } from "./use-history-view";

const QUESTIONS = [
  { name: "New agents", view: "spawns", from: null },
  { name: "Hibernated and woken", view: "cycles", from: null },
  { name: "This month's approval decisions", view: "decisions", from: "this month" },
] as const;

/** Each answers a common question in one click. */
export function QuickViews({ view, setView }: HistoryViewProps): ReactNode {
  return (
    <div className="flex flex-wrap gap-1.5">
      {QUESTIONS.map(({ name, ...filters }) => {
        const isOn = view.view === filters.view;
        return (
          <Button
            key={name}
            size="small"
            aria-pressed={isOn}
            className={clsx("rounded-full! px-2.5!", isOn ? "border-accent/60! text-accent" : "text-muted")}
            onClick={() => setView({ ...NO_FILTERS, ...(!isOn && filters), tab: "log" })}
          >
            {name}
          </Button>
        );
      })}
    </div>
  );
}
