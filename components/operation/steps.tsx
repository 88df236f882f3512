import clsx from "clsx";
import { Check, Circle, Hand, LoaderCircle, type LucideIcon, Minus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Step } from "@/db/types";
import { stepLabel } from "@/lib/model/wording";
import { formatDuration } from "@/lib/util/format";

const MARKS: Record<Step["status"], { icon: LucideIcon; className: string }> = {
  pending: { icon: Circle, className: "scale-60 text-faint" },
  running: { icon: LoaderCircle, className: "text-accent motion-safe:animate-spin" },
  blocked: { icon: Hand, className: "text-warn" },
  succeeded: { icon: Check, className: "text-good" },
  skipped: { icon: Minus, className: "text-faint" },
  failed: { icon: X, className: "text-danger" },
  cancelled: { icon: X, className: "text-faint" },
};

export function Steps({ steps }: { steps: Step[] }): ReactNode {
  return (
    <ol aria-label="Steps" className="@container space-y-1.5">
      {steps.map((step) => {
        const { icon: Icon, className } = MARKS[step.status];
        const tookMs =
          step.startedAt && step.endedAt ? Date.parse(step.endedAt) - Date.parse(step.startedAt) : 0;
        return (
          <li key={step.name} className="flex gap-2.5">
            <Icon
              role="img"
              aria-label={step.status}
              className={clsx("mt-0.5 size-3.5 shrink-0 stroke-[2.5]", className)}
            />
            <div className="@md:flex min-w-0 flex-1 gap-3">
              <div
                className={clsx(
                  "w-32 shrink-0",
                  ["pending", "skipped"].includes(step.status) ? "text-faint" : "font-medium",
                )}
              >
                {stepLabel(step)}
              </div>
              <div className="wrap-anywhere min-w-0 pt-px text-muted text-xs">{step.detail}</div>
            </div>
            <span className="w-11 shrink-0 pt-px text-right text-faint text-xs tabular-nums">
              {tookMs >= 100 && formatDuration(tookMs)}
            </span>
          </li>
        );
      })}
    </ol>
  );
}
