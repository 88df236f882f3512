import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatRate } from "@/lib/model/spend-wording";
import { AlertLine } from "../agent/alerts";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Name } from "../ui/text";
import { SpendAmount } from "./spend-amount";

type Briefed = Pick<AgentView, "id" | "name" | "task" | "spend" | "alerts">;

const MAX_LISTED = 50;

/** What each was asked and has spent, so that nobody stops the wrong one. */
export function AgentBriefs({ agents }: { agents: Briefed[] }): ReactNode {
  const known = agents.filter(({ task, spend, alerts }) => task || spend || alerts.length > 0);
  if (known.length === 0) return null;
  return (
    <ul
      aria-label="Task and spend"
      ref={focusIfScrolling}
      className="max-h-44 divide-y overflow-y-auto rounded-md border bg-page/60"
    >
      {known.slice(0, MAX_LISTED).map(({ id, name, task, spend, alerts }) => (
        <li key={id} className="space-y-1 px-3 py-2">
          <div className="flex items-baseline gap-3">
            <p className="wrap-anywhere line-clamp-2 flex-1" title={task ?? undefined}>
              {agents.length > 1 && (
                <span className="mr-2 font-medium">
                  <Name>{name}</Name>
                </span>
              )}
              {task ? <bdi>{task}</bdi> : <span className="text-faint">Its task is not known.</span>}
            </p>
            {spend && (
              <p className="shrink-0">
                <SpendAmount spend={spend} /> <span className="text-faint text-xs">{formatRate(spend)}</span>
              </p>
            )}
          </div>
          {alerts.map((alert) => (
            <AlertLine key={alert.kind} alert={alert} />
          ))}
        </li>
      ))}
      {known.length > MAX_LISTED && (
        <li className="px-3 py-2 text-muted">And {known.length - MAX_LISTED} more.</li>
      )}
    </ul>
  );
}
