import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { formatAmount } from "@/lib/model/budget";
import type { SpendReport } from "@/lib/model/shapes/spend";
import { AXIS_STYLE, TOOLTIP_STYLE } from "../ui/chart-style";
import { formatTick, seriesOf, unitOf } from "./series";

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const HOUR = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

function labelOf({ by }: SpendReport, at: unknown): string {
  return at ? (by === "day" ? DAY : HOUR).format(Number(at)) : "";
}

export function SpendChart({ report }: { report: SpendReport }): ReactNode {
  const unit = unitOf(report);
  return (
    <figure aria-label={`Spend by ${report.by}`} className="h-44">
      <ResponsiveContainer initialDimension={{ width: 300, height: 176 }}>
        <BarChart
          data={seriesOf(report)}
          margin={{ top: 6, right: 0, bottom: 0, left: 0 }}
          accessibilityLayer={false}
        >
          <CartesianGrid vertical={false} stroke="var(--color-line)" />
          <XAxis {...AXIS_STYLE} dataKey="at" tickFormatter={(at) => labelOf(report, at)} minTickGap={32} />
          <YAxis
            {...AXIS_STYLE}
            tickFormatter={(amount) => formatTick(unit, amount)}
            tickCount={4}
            width={46}
          />
          <Tooltip
            {...TOOLTIP_STYLE}
            cursor={{ fill: "var(--color-hover)" }}
            labelFormatter={(at) => labelOf(report, at)}
            formatter={(amount) => formatAmount(unit, Number(amount))}
          />
          <Bar
            name="Spent"
            dataKey="amount"
            fill="var(--color-accent)"
            maxBarSize={40}
            isAnimationActive={false}
          />
        </BarChart>
      </ResponsiveContainer>
    </figure>
  );
}
