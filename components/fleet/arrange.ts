import type { AgentView } from "@/lib/model/shapes/agents";
import { dearestFirst } from "@/lib/model/spend";
import { needsPerson, type StatusKey, statusOf } from "@/lib/model/status";
import { groupBy, keyBy } from "@/lib/util/collections";
import { foldCase } from "@/lib/util/fold-case";
import { inTreeOrder } from "@/lib/util/tree";

/** The tiles, each of which is a filter. */
export const SHOWS = {
  running: ({ phase }) => phase === "running" || phase === "starting",
  "needs-you": needsPerson,
  alerts: ({ alerts }) => alerts.length > 0,
  unresponsive: ({ activity }) => activity === "unresponsive",
  paused: ({ phase }) => phase === "paused",
  hibernated: ({ phase }) => phase === "hibernated",
} satisfies Record<string, (agent: AgentView) => boolean>;

const BY_URGENCY: StatusKey[] = [
  "survivors",
  "blocked",
  "over-budget",
  "looping",
  "failing",
  "unresponsive",
  "waiting",
  "rate-limited",
  "unread",
  "interrupted",
  "changing",
  "starting",
  "working",
  "idle",
  "unknown",
  "paused",
  "hibernated",
  "exited",
  "dismissed",
  "terminated",
];

/** The statuses after this one need nobody, and keep their order. */
const CALM = BY_URGENCY.indexOf("interrupted");

/** A parent is as urgent as any agent below it, since they stay together. */
function urgentFirst(agents: AgentView[]): AgentView[] {
  const parentOf = new Map(agents.map(({ id, parentId }) => [id, parentId]));
  const ranks = new Map<string, number>();
  const rankOf = (id: string): number => ranks.get(id) ?? CALM;
  for (const agent of agents) {
    const rank = BY_URGENCY.indexOf(statusOf(agent).key);
    for (let id: string | null | undefined = agent.id; id && rank < rankOf(id); id = parentOf.get(id))
      ranks.set(id, rank);
  }
  return agents.toSorted((a, b) => rankOf(a.id) - rankOf(b.id));
}

/** Each puts first what someone who clicks that column is looking for. */
export const SORTS = {
  name: (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }),
  status: (a, b) => BY_URGENCY.indexOf(statusOf(a).key) - BY_URGENCY.indexOf(statusOf(b).key),
  spend: (a, b) => dearestFirst(a.spend, b.spend),
  cpu: (a, b) => (b.vitals?.cpuPercent ?? -1) - (a.vitals?.cpuPercent ?? -1),
  memory: (a, b) => (b.vitals?.memoryBytes ?? -1) - (a.vitals?.memoryBytes ?? -1),
  age: (a, b) => a.createdAt.localeCompare(b.createdAt),
} satisfies Record<string, (a: AgentView, b: AgentView) => number>;

export const GROUPINGS = ["repository", "issue", "workspace"] as const;

type Grouping = (typeof GROUPINGS)[number];

/** Empty for the agents that have none. A repository goes by its path, since two may have one name. */
const GROUP_KEYS: Record<Grouping, (agent: AgentView) => string> = {
  repository: ({ repository }) => repository?.path ?? "",
  issue: ({ issue }) => issue?.toUpperCase() ?? "",
  workspace: ({ workspace }) => workspace,
};

export type Show = keyof typeof SHOWS;
export type Sort = keyof typeof SORTS;

export interface FleetView {
  q: string;
  show: Show | null;
  mine: boolean;
  workspace: string | null;
  backend: string | null;
  group: Grouping | null;
  sort: Sort | null;
  reverse: boolean;
}

export interface Row {
  agent: AgentView;
  depth: number;
  /** Null where the fleet is not grouped, and empty for the agents that belong to no group. */
  group: string | null;
  /** It is no longer on the fleet, and only keeps its place. What `agent` says of it may be out of date. */
  hasLeft?: boolean;
}

function matches(agent: AgentView, { q, show, mine, workspace, backend }: FleetView, myId: string): boolean {
  if (mine && agent.owner?.id !== myId) return false;
  if ((show && !SHOWS[show](agent)) || (workspace && agent.workspace !== workspace)) return false;
  if (backend && agent.backend !== backend) return false;
  const text = [
    agent.name,
    agent.id,
    agent.issue,
    agent.task,
    agent.harness,
    agent.workspace,
    agent.directory,
    agent.repository?.name,
    agent.repository?.branch,
  ].join(" ");
  const folded = foldCase(text);
  return foldCase(q)
    .split(/\s+/)
    .every((word) => folded.includes(word));
}

/** Filters, groups and orders the fleet. Unless it is sorted, what needs a person comes first, and children under their parent. */
export function arrange(agents: AgentView[], view: FleetView, myId: string): Row[] {
  const { group, sort, reverse } = view;
  const groups = groupBy(
    agents.filter((agent) => matches(agent, view, myId)),
    (agent) => group && GROUP_KEYS[group](agent),
  );
  return [...groups]
    .sort(([a], [b]) => (a && b ? a.localeCompare(b, undefined, { numeric: true }) : Number(!a) - Number(!b)))
    .flatMap(([name, members]) => {
      const ordered = sort
        ? members
            .toSorted((a, b) => SORTS[sort](a, b) * (reverse ? -1 : 1))
            .map((item) => ({ item, depth: 0 }))
        : inTreeOrder(
            urgentFirst(members),
            ({ id }) => id,
            ({ parentId }) => parentId,
          );
      return ordered.map(({ item, depth }) => ({ agent: item, depth, group: name }));
    });
}

/** Keeps every row of `held` in its place, with fresh data, and puts newcomers at the end. */
export function holdInPlace(held: Row[], current: Row[], agents: AgentView[]): Row[] {
  const fresh = keyBy(agents, ({ id }) => id);
  const heldIds = new Set(held.map(({ agent }) => agent.id));
  const kept = held.map((row) => {
    const agent = fresh.get(row.agent.id);
    return agent ? { ...row, agent, hasLeft: false } : { ...row, hasLeft: true };
  });
  return [
    ...kept,
    ...current.filter(({ agent }) => !heldIds.has(agent.id)).map((row) => ({ ...row, depth: 0 })),
  ];
}

/** One that exited can be selected too, to be woken. */
export function isSelectable({ endedAt, phase, dismissed }: AgentView): boolean {
  return !endedAt || (phase === "exited" && !dismissed);
}

export function selectableIds(rows: Row[]): string[] {
  return rows.filter(({ agent, hasLeft }) => !hasLeft && isSelectable(agent)).map(({ agent }) => agent.id);
}
