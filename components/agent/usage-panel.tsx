import type { ReactNode } from "react";
import { Area, AreaChart, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Sample } from "@/lib/model/shapes/inspection";
import { formatAge, formatBytes } from "@/lib/util/format";
import { useProcesses } from "../data/queries";
import { AREA_STYLE, TOOLTIP_STYLE } from "../ui/chart-style";
import { Panel } from "../ui/panel";

interface UsageChartProps {
  name: string;
  field: "cpuPercent" | "memoryBytes";
  /** The minimum top of the scale, so that noise stays flat. */
  floor: number;
  samples: Sample[];
  format(value: number): string;
}

function UsageChart({ name, field, floor, samples, format }: UsageChartProps): ReactNode {
  const latest = samples.at(-1);
  return (
    <figure className="min-w-0">
      <figcaption className="flex items-baseline justify-between">
        <span className="text-faint">{name}</span>
        <span className="font-medium tabular-nums">{latest ? format(latest[field]) : "–"}</span>
      </figcaption>
      <div className="mt-2 h-16 border-b">
        <ResponsiveContainer initialDimension={{ width: 180, height: 63 }}>
          <AreaChart
            data={samples}
            margin={{ top: 2, right: 0, bottom: 1, left: 0 }}
            accessibilityLayer={false}
          >
            <XAxis hide dataKey="at" />
            <YAxis hide domain={[0, (top: number) => Math.max(floor, top * 1.2)]} />
            <Tooltip
              {...TOOLTIP_STYLE}
              formatter={(value) => format(Number(value))}
              labelFormatter={(at) => new Date(String(at)).toLocaleTimeString()}
            />
            <Area {...AREA_STYLE} name={name} dataKey={field} type="monotone" />
          </AreaChart>
        </ResponsiveContainer>
      </div>
    </figure>
  );
}

export function UsagePanel({ agent }: { agent: AgentView }): ReactNode {
  const samples = useProcesses(agent.id).data?.samples ?? [];
  const spanMs = Date.parse(samples.at(-1)?.at ?? "") - Date.parse(samples[0]?.at ?? "");
  return (
    <Panel title="Usage" aside={spanMs > 0 ? `Last ${formatAge(spanMs)}` : "Measuring…"}>
      <div className="grid grid-cols-2 gap-5">
        <UsageChart
          name="CPU"
          field="cpuPercent"
          floor={10}
          samples={samples}
          format={(value) => `${value}%`}
        />
        <UsageChart
          name="Memory"
          field="memoryBytes"
          floor={2 ** 20}
          samples={samples}
          format={formatBytes}
        />
      </div>
    </Panel>
  );
}
