import clsx from "clsx";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatSpend } from "@/lib/model/spend";
import { formatRate } from "@/lib/model/spend-wording";
import type { StatusKey } from "@/lib/model/status";
import { sumBy } from "@/lib/util/collections";
import { formatBytes } from "@/lib/util/format";
import { StatusIcon } from "../agent/agent-status";
import { useSpend } from "../data/spend-queries";
import { seriesOf } from "../spend/series";
import { caveatOf } from "../spend/spend-amount";
import { Sparkline } from "../ui/sparkline";
import { SHOWS, type Show } from "./arrange";
import type { ViewProps } from "./use-fleet-view";

const SINGULARS: Partial<Record<Show, string>> = { "needs-you": "needs you", alerts: "alert" };

const TILES: { show: Show; word: string; status: StatusKey }[] = [
  { show: "running", word: "running", status: "working" },
  { show: "needs-you", word: "need you", status: "waiting" },
  { show: "alerts", word: "alerts", status: "looping" },
  { show: "unresponsive", word: "unresponsive", status: "unresponsive" },
  { show: "paused", word: "paused", status: "paused" },
  { show: "hibernated", word: "hibernated", status: "hibernated" },
];

interface TileProps {
  figure: string;
  word: string;
  mark: ReactNode;
  title?: string;
  isOn: boolean;
  onClick(): void;
}

function Tile({ figure, word, mark, title, isOn, onClick }: TileProps): ReactNode {
  return (
    <button
      type="button"
      aria-pressed={isOn}
      title={title}
      onClick={onClick}
      className={clsx(
        "flex min-w-0 items-center justify-between gap-1 rounded-lg border px-1.5 py-1.5 sm:px-2.5 text-left transition-colors lg:h-11 xl:px-3.5",
        isOn ? "border-accent bg-accent/8" : "bg-surface hover:border-line-strong",
      )}
    >
      <span className="flex min-w-0 items-baseline gap-x-1.5 max-lg:flex-col">
        <span
          className={clsx(
            "whitespace-nowrap font-semibold text-base tabular-nums lg:text-lg",
            figure === "0" && "text-faint",
          )}
        >
          {figure}
        </span>{" "}
        <span className="max-w-full truncate text-muted max-lg:text-xs max-sm:text-[11px] max-sm:tracking-tight">
          {word}
        </span>
      </span>
      <span
        className={clsx(
          "max-lg:-ml-4 max-lg:mt-1.5 max-lg:self-start",
          figure === "0" && "opacity-40 grayscale",
        )}
      >
        {mark}
      </span>
    </button>
  );
}

/** The value at two-second steps since this page was opened. */
function useTrend(value: number): number[] {
  const [trend, setTrend] = useState([value]);
  const sample = useEffectEvent(() => setTrend((earlier) => [...earlier.slice(-14), value]));
  useEffect(() => {
    const timer = setInterval(sample, 2000);
    return () => clearInterval(timer);
  }, []);
  return trend;
}

function SpendTile({ agents, view, setView }: ViewProps & { agents: AgentView[] }): ReactNode {
  const isSpending = agents.some(({ spend }) => spend);
  const today = useSpend({ by: "hour" }, isSpending ? 5000 : 60_000).data;
  const spend = today?.total;
  const rate = spend && formatRate(spend);
  return (
    <Tile
      figure={spend ? formatSpend(spend).replace(" tokens", " tok") : "–"}
      word={rate ? `today · ${rate}` : "today"}
      title={spend ? caveatOf(spend) : "No spend is known for today."}
      mark={
        <span className="max-xl:hidden">
          {spend && <Sparkline values={seriesOf(today).map(({ amount }) => amount)} floor={0.01} />}
        </span>
      }
      isOn={view.sort === "spend"}
      onClick={() => setView({ sort: view.sort === "spend" ? null : "spend", reverse: false })}
    />
  );
}

export function Tiles({ agents, view, setView }: ViewProps & { agents: AgentView[] }): ReactNode {
  const memory = sumBy(agents, ({ vitals }) => vitals?.memoryBytes);
  const trend = useTrend(memory);
  return (
    <div className="grid grid-cols-4 gap-1.5 sm:gap-2 lg:flex lg:*:flex-auto">
      {TILES.map(({ show, word, status }) => {
        const count = agents.filter(SHOWS[show]).length;
        return (
          <Tile
            key={show}
            figure={String(count)}
            word={(count === 1 && SINGULARS[show]) || word}
            mark={<StatusIcon status={status} />}
            isOn={view.show === show}
            onClick={() => setView({ show: view.show === show ? null : show })}
          />
        );
      })}
      <SpendTile agents={agents} view={view} setView={setView} />
      <Tile
        figure={formatBytes(memory)}
        word="memory"
        mark={
          <span className="max-xl:hidden">
            {trend.length > 2 && <Sparkline values={trend} floor={memory * 1.5 + 1} />}
          </span>
        }
        isOn={view.sort === "memory"}
        onClick={() => setView({ sort: view.sort === "memory" ? null : "memory", reverse: false })}
      />
    </div>
  );
}
