import clsx from "clsx";
import { CornerDownRight } from "lucide-react";
import Link from "next/link";
import { memo, type ReactNode } from "react";
import { isMeasured } from "@/lib/model/measured";
import type { AgentView } from "@/lib/model/shapes/agents";
import { describeWork } from "@/lib/model/status";
import { VERB_WORDS } from "@/lib/model/wording";
import { capitalise, describeExit, formatBytes } from "@/lib/util/format";
import { AgentStatus } from "../agent/agent-status";
import { AgentTags } from "../agent/agent-tags";
import { Sparkline } from "../ui/sparkline";
import { Age, Name } from "../ui/text";
import { RowVerbs } from "../verbs/verb-buttons";
import { isSelectable } from "./arrange";
import { COLUMNS } from "./columns";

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

/** What Curfew has to say about the agent, where that matters more than its own last line. */
function noteOn({ operation, gate, phase, exit, interrupted }: AgentView): string | null {
  if (operation) return operation.detail;
  if (interrupted)
    return gate ? `Paused by ${gate.by.name} before the restart` : "It was running before the restart";
  if (phase === "exited") return capitalise(describeExit(exit));
  const paused = phase === "running" ? "Still runs, though paused" : "Paused";
  return gate && `${paused} by ${gate.by.name}${gate.reason ? `: ${gate.reason}` : ""}`;
}

function StatusCell({ agent }: { agent: AgentView }): ReactNode {
  const status = <AgentStatus agent={agent} />;
  if (!agent.operationId)
    return (
      <div className="flex" title={agent.vitals?.evidence}>
        {status}
      </div>
    );
  return (
    <Link prefetch={false} href={`/operations/${agent.operationId}`} className="flex w-fit hover:underline">
      {status}
    </Link>
  );
}

function Checkout({ agent: { repository } }: { agent: AgentView }): ReactNode {
  if (!repository) return null;
  const text = `${repository.name} · ${repository.branch ?? "detached"}`;
  return (
    <span className="truncate text-faint" title={`${text}\n${repository.path}`}>
      <Name>{text}</Name>
    </span>
  );
}

function WorkCell({ agent }: { agent: AgentView }): ReactNode {
  const { work } = agent;
  const isAtRisk = work && (work.fileCount > 0 || work.underWay);
  return (
    <div className="flex gap-2 text-xs">
      <span className={clsx("shrink-0", isAtRisk ? "text-warn" : work?.unpushed ? "text-ink" : "text-faint")}>
        {describeWork(work)}
      </span>
      <Checkout agent={agent} />
    </div>
  );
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
  const note = noteOn(agent);
  return (
    <tr
      ref={hasCursor ? scrollIntoView : undefined}
      aria-current={hasCursor || undefined}
      className={clsx(
        "h-13 border-t sm:h-8.5",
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
          <div className="min-w-0">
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
            <div className="mt-0.5 flex gap-2 text-xs sm:hidden">
              <StatusCell agent={agent} />
              <Checkout agent={agent} />
            </div>
          </div>
        </div>
      </th>
      <td className={COLUMNS.status}>
        <StatusCell agent={agent} />
      </td>
      <td className={clsx(COLUMNS.output, "truncate text-muted text-xs")} title={note ?? vitals?.lastOutput}>
        {agent.request && (
          <Link
            prefetch={false}
            href={`/approvals/${agent.request.id}`}
            className="mr-2 font-medium text-accent hover:underline"
          >
            {VERB_WORDS[agent.request.verb].label} requested
          </Link>
        )}
        {note ?? <Name>{agent.task ?? vitals?.lastOutput ?? ""}</Name>}
      </td>
      <td className={COLUMNS.work}>{!isOver && <WorkCell agent={agent} />}</td>
      <td className={clsx(COLUMNS.cpu, "text-muted text-xs tabular-nums")}>
        {isMeasured(vitals) && (
          <div className="flex items-center justify-between">
            <Sparkline values={vitals.cpuTrend} floor={10} />
            {vitals.cpuPercent}%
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
