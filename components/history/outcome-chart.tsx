import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { OUTCOMES, type Outcome } from "@/db/types";
import type { Overview } from "@/lib/model/shapes/log";
import { HOUR_MS } from "@/lib/util/clock";
import { sumBy } from "@/lib/util/collections";
import { capitalise } from "@/lib/util/format";
import { AXIS_STYLE, TOOLTIP_STYLE } from "../ui/chart-style";
import { PANEL_CLASS } from "../ui/panel";
import { useTimeFormats } from "../ui/time-zone";

const COLOURS: Record<Outcome, string> = {
  succeeded: "var(--color-good)",
  failed: "var(--color-danger)",
  superseded: "var(--color-cool)",
  cancelled: "var(--color-faint)",
  rejected: "var(--color-accent)",
  expired: "var(--color-line-strong)",
  exited: "var(--color-warn)",
};

const MEANINGS: Record<Outcome, string> = {
  succeeded: "It was done as asked.",
  failed: "It could not be done.",
  superseded: "Another action on the same agent took over, such as a force kill.",
  cancelled: "It was called off before it was done.",
  rejected: "An approver said no.",
  expired: "It was not approved in time.",
  exited: "The agent ended without Curfew stopping it.",
};

function formatFor(bucketMs: number, timeZone: string | undefined): Intl.DateTimeFormat {
  const year = bucketMs > 7 * 24 * HOUR_MS ? ({ year: "numeric" } as const) : {};
  const day = bucketMs >= HOUR_MS ? ({ month: "short", day: "numeric" } as const) : {};
  const clock =
    bucketMs < 24 * HOUR_MS ? ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const) : {};
  return new Intl.DateTimeFormat(undefined, { ...year, ...day, ...clock, timeZone });
}

export function OutcomeChart({ overview }: { overview: Overview | undefined }): ReactNode {
  const { buckets = [], bucketMs = HOUR_MS } = overview ?? {};
  const format = formatFor(bucketMs, useTimeFormats().timeZone);
  const label = (start: unknown): string => (start ? format.format(new Date(String(start))) : "");
  return (
    <figure aria-label="Outcomes over time" className={`${PANEL_CLASS} px-4 pt-3`}>
      <figcaption className="flex flex-wrap gap-x-5 gap-y-1 text-muted">
        {OUTCOMES.map((outcome) => (
          <span key={outcome} title={MEANINGS[outcome]} className="flex items-center gap-1.5">
            <span className="size-2 rounded-xs" style={{ background: COLOURS[outcome] }} />
            <span className="font-semibold text-ink tabular-nums">
              {overview ? sumBy(buckets, (bucket) => bucket[outcome]) : "–"}
            </span>{" "}
            {outcome}
          </span>
        ))}
        {overview?.truncated && (
          <span className="ml-auto">Only the latest 20,000 are counted. Set To for earlier ones.</span>
        )}
      </figcaption>
      <div className="mt-2 h-32">
        <ResponsiveContainer initialDimension={{ width: 300, height: 128 }}>
          <BarChart
            data={buckets}
            margin={{ top: 6, right: 0, bottom: 0, left: 0 }}
            accessibilityLayer={false}
          >
            <CartesianGrid vertical={false} stroke="var(--color-line)" />
            <XAxis {...AXIS_STYLE} dataKey="start" tickFormatter={label} minTickGap={56} />
            <YAxis {...AXIS_STYLE} allowDecimals={false} tickCount={3} width="auto" />
            <Tooltip {...TOOLTIP_STYLE} cursor={{ fill: "var(--color-hover)" }} labelFormatter={label} />
            {OUTCOMES.map((outcome) => (
              <Bar
                key={outcome}
                name={capitalise(outcome)}
                dataKey={outcome}
                stackId="outcomes"
                fill={COLOURS[outcome]}
                maxBarSize={22}
                isAnimationActive={false}
              />
            ))}
          </BarChart>
        </ResponsiveContainer>
      </div>
    </figure>
  );
}
