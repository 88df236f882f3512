import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { sumSpend } from "@/lib/model/spend";
import { plural } from "@/lib/util/format";
import { SpendAmount } from "../spend/spend-amount";
import { AgentRow, LeftRow } from "./agent-row";
import { type FleetView, type Row, type Sort, selectableIds } from "./arrange";
import { COLUMNS } from "./columns";
import { GroupVerbs } from "./group-verbs";
import type { ViewProps } from "./use-fleet-view";
import type { Selection } from "./use-selection";
import { useVisibleLines } from "./use-visible-lines";

function SelectMany({
  label,
  rows,
  selection,
}: {
  label: string;
  rows: Row[];
  selection: Selection;
}): ReactNode {
  const ids = selectableIds(rows);
  const count = ids.filter((id) => selection.ids.has(id)).length;
  return (
    <input
      type="checkbox"
      aria-label={label}
      className="block"
      checked={count > 0 && count === ids.length}
      ref={(box) => {
        if (box) box.indeterminate = count > 0 && count < ids.length;
      }}
      onChange={(event) => selection.setMany(ids, event.target.checked)}
    />
  );
}

function SortHeader({
  sort,
  className,
  view,
  setView,
  children,
}: ViewProps & { sort: Sort; className: string; children: string }): ReactNode {
  const isSorted = view.sort === sort;
  const isAscending = (sort === "name" || sort === "status") !== view.reverse;
  const Arrow = isAscending ? ArrowUp : ArrowDown;
  // Clicks cycle through sorted, reversed, and back to the tree.
  const next = isSorted && view.reverse ? { sort: null, reverse: false } : { sort, reverse: isSorted };
  return (
    <th
      scope="col"
      aria-sort={isSorted ? (isAscending ? "ascending" : "descending") : undefined}
      className={className}
    >
      <button
        type="button"
        onClick={() => setView(next)}
        className={clsx("inline-flex items-center gap-0.5 hover:text-ink", isSorted && "text-ink")}
      >
        {children}
        {isSorted && <Arrow className="size-3" />}
      </button>
    </th>
  );
}

function GroupRow({
  name,
  grouping,
  rows,
  selection,
}: {
  name: string;
  grouping: FleetView["group"];
  rows: Row[];
  selection: Selection;
}): ReactNode {
  const spend = sumSpend(rows.map(({ agent }) => agent.spend));
  const title = (grouping === "repository" ? rows[0]?.agent.repository?.name : name) || `No ${grouping}`;
  return (
    <tr className="h-8 border-t bg-page/70">
      <td className={COLUMNS.select}>
        <SelectMany label={`Select all of ${title}`} rows={rows} selection={selection} />
      </td>
      <th scope="rowgroup" className="truncate text-left font-medium text-xs">
        <bdi title={name}>{title}</bdi>{" "}
        <span className="ml-1.5 font-normal text-faint">{plural(rows.length, "agent")}</span>
      </th>
      {Object.entries(COLUMNS)
        .slice(2, -1)
        .map(([column, className]) => (
          <td key={column} className={clsx(className, "font-medium text-xs")}>
            {column === "spend" && spend && <SpendAmount spend={spend} />}
          </td>
        ))}
      <td className={COLUMNS.verbs}>
        <GroupVerbs
          title={title}
          agents={rows.map(({ agent }) => agent)}
          issue={grouping === "issue" && name ? name : undefined}
        />
      </td>
    </tr>
  );
}

export function FleetTable({
  rows,
  selection,
  ...viewProps
}: ViewProps & { rows: Row[]; selection: Selection }): ReactNode {
  const lines = rows.flatMap((row, index) => [
    ...(row.group !== null && row.group !== rows[index - 1]?.group ? [{ ...row, isGroup: true }] : []),
    { ...row, isGroup: false },
  ]);
  const cursorLine = lines.findIndex(({ agent, isGroup }) => !isGroup && agent.id === selection.cursorId);
  const { body, first, end, above, below } = useVisibleLines(
    lines.map(({ isGroup, agent }) =>
      isGroup ? "group" : agent.question || agent.unread ? "asking" : "agent",
    ),
    cursorLine,
    selection.cursorId,
  );
  return (
    <table aria-label="Agents" aria-rowcount={lines.length + 1} className="w-full table-fixed">
      <thead>
        <tr className="h-8 text-left text-faint text-xs [&>th]:font-medium">
          <td className={COLUMNS.select}>
            <SelectMany label="Select all" rows={rows} selection={selection} />
          </td>
          <SortHeader sort="name" className={COLUMNS.agent} {...viewProps}>
            Agent
          </SortHeader>
          <SortHeader sort="status" className={COLUMNS.status} {...viewProps}>
            Status
          </SortHeader>
          <th scope="col" className={COLUMNS.now}>
            Now
          </th>
          <th scope="col" className={COLUMNS.work}>
            Work
          </th>
          <SortHeader sort="spend" className={COLUMNS.spend} {...viewProps}>
            Spend
          </SortHeader>
          <SortHeader sort="cpu" className={COLUMNS.cpu} {...viewProps}>
            CPU
          </SortHeader>
          <SortHeader sort="memory" className={COLUMNS.memory} {...viewProps}>
            Memory
          </SortHeader>
          <SortHeader sort="age" className={COLUMNS.age} {...viewProps}>
            Age
          </SortHeader>
          <th scope="col" className={COLUMNS.verbs}>
            <span className="sr-only">Verbs</span>
          </th>
        </tr>
      </thead>
      <tbody ref={body}>
        {above > 0 && <tr style={{ height: above }} />}
        {lines
          .slice(first, end)
          .map(({ agent, depth, group, isGroup, hasLeft }) =>
            isGroup ? (
              <GroupRow
                key={`group ${agent.id}`}
                name={group ?? ""}
                grouping={viewProps.view.group}
                rows={rows.filter((row) => row.group === group && !row.hasLeft)}
                selection={selection}
              />
            ) : hasLeft ? (
              <LeftRow key={agent.id} agent={agent} />
            ) : (
              <AgentRow
                key={agent.id}
                agent={agent}
                depth={depth}
                isSelected={selection.ids.has(agent.id)}
                hasCursor={selection.cursorId === agent.id}
                onToggle={selection.toggle}
              />
            ),
          )}
        {below > 0 && <tr style={{ height: below }} />}
      </tbody>
    </table>
  );
}
