import clsx from "clsx";
import { CornerDownRight } from "lucide-react";
import Link from "next/link";
import { memo, type ReactNode } from "react";
import { isMeasured } from "@/lib/model/measured";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatBytes } from "@/lib/util/format";
import { AgentTags } from "../agent/agent-tags";
import { SpendAmount } from "../spend/spend-amount";
import { Sparkline } from "../ui/sparkline";
import { Age, Name } from "../ui/text";
import { RowVerbs } from "../verbs/verb-buttons";
import { isSelectable } from "./arrange";
import { COLUMNS } from "./columns";
import { Checkout, NarrowNow, NowCell, SpendCell, StatusCell, WorkCell } from "./row-cells";

interface AgentRowProps {
  agent: AgentView;
  depth: number;
  isSelected: boolean;
  hasCursor: boolean;
  onToggle(id: string, extendRange: boolean): void;
}

const MAX_INDENT = 5;

function scrollIntoView(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "nearest" });
}

export const AgentRow = memo(function AgentRow({
  agent,
  depth,
  isSelected,
  hasCursor,
  onToggle,
}: AgentRowProps): ReactNode {
  const { vitals } = agent;
  const isOver = agent.endedAt !== null;
  return (
    <tr
      ref={hasCursor ? scrollIntoView : undefined}
      aria-current={hasCursor || undefined}
      className={clsx(
        "h-17 border-t sm:h-11",
        isSelected && isSelectable(agent) ? "bg-accent/8" : "hover:bg-hover",
        hasCursor && "bg-hover shadow-[inset_2px_0_var(--color-accent)]",
      )}
    >
      <td className={COLUMNS.select}>
        <input
          type="checkbox"
          aria-label={`Select ${agent.name}`}
          className="block"
          checked={isSelected && isSelectable(agent)}
          disabled={!isSelectable(agent)}
          onChange={(event) => onToggle(agent.id, (event.nativeEvent as MouseEvent).shiftKey)}
        />
      </td>
      <th scope="row" className={clsx(COLUMNS.agent, "text-left font-normal")}>
        <div
          className="flex items-center gap-1.5"
          style={{ paddingLeft: Math.max(0, Math.min(depth, MAX_INDENT) - 1) * 14 }}
        >
          {depth > 0 && (
            <CornerDownRight role="img" aria-label="child" className="size-3 shrink-0 text-faint" />
          )}
          <div className={clsx("min-w-0", (agent.question || agent.unread) && "max-lg:pt-1.5")}>
            {/* Tags that do not fit wrap onto a hidden second line, so they never squeeze the name. */}
            <div className="flex h-5 flex-wrap items-center gap-x-1.5 gap-y-2 overflow-hidden">
              <Link
                prefetch={false}
                href={`/agents/${agent.id}`}
                title={agent.name}
                className={clsx(
                  "truncate font-medium leading-5 -outline-offset-2 hover:underline",
                  isOver && "text-faint",
                )}
              >
                <Name>{agent.name}</Name>
              </Link>
              <AgentTags agent={agent} />
              {agent.issue && <bdi className="text-[11px] text-faint">{agent.issue}</bdi>}
            </div>
            {agent.task && (
              <p className="truncate text-muted text-xs" title={agent.task}>
                <bdi>{agent.task}</bdi>
              </p>
            )}
            <div className="mt-0.5 flex gap-2 text-xs sm:hidden">
              <StatusCell agent={agent} />
              {agent.spend && <SpendAmount spend={agent.spend} />}
              <Checkout agent={agent} />
            </div>
            <NarrowNow agent={agent} />
          </div>
        </div>
      </th>
      <td className={COLUMNS.status}>
        <StatusCell agent={agent} />
      </td>
      <td className={COLUMNS.now}>
        <NowCell agent={agent} />
      </td>
      <td className={COLUMNS.work}>{!isOver && <WorkCell agent={agent} />}</td>
      <td className={COLUMNS.spend}>
        <SpendCell agent={agent} />
      </td>
      <td className={clsx(COLUMNS.cpu, "text-muted text-xs tabular-nums")}>
        {isMeasured(vitals) && (
          <div className="flex flex-col items-end">
            {vitals.cpuPercent}%
            <Sparkline values={vitals.cpuTrend} floor={10} />
          </div>
        )}
      </td>
      <td className={clsx(COLUMNS.memory, "text-muted text-xs tabular-nums")}>
        {isMeasured(vitals) && formatBytes(vitals.memoryBytes)}
      </td>
      <td className={clsx(COLUMNS.age, "text-muted text-xs")}>
        <Age since={agent.createdAt} />
      </td>
      <td className={COLUMNS.verbs}>
        <RowVerbs agent={agent} />
      </td>
    </tr>
  );
});

/** Holds the place of an agent that has left the fleet, and says nothing that may no longer be true. */
export function LeftRow({ agent: { id, name } }: { agent: AgentView }): ReactNode {
  return (
    <tr className="h-17 border-t text-faint sm:h-11">
      <td className={COLUMNS.select} />
      <th scope="row" className={clsx(COLUMNS.agent, "truncate text-left font-medium")}>
        <Link prefetch={false} href={`/agents/${id}`} className="hover:underline">
          <Name>{name}</Name>
        </Link>
      </th>
      {Object.entries(COLUMNS)
        .slice(2)
        .map(([column, className]) => (
          <td key={column} className={className}>
            {column === "status" && "Off the fleet"}
          </td>
        ))}
    </tr>
  );
}
