import { type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import type { Verb } from "@/db/types";
import { bringsBack, isKeptAfterExit } from "@/lib/model/phases";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { whySpared } from "@/lib/model/spared";
import { batched } from "@/lib/util/batched";
import { groupBy, keyBy } from "@/lib/util/collections";

interface Reach {
  /** The named agents first, then their descendants. */
  agents: AgentRow[];
  spared: SparedAgent[];
}

type Link = Pick<AgentRow, "id" | "parentId" | "endedAt">;

function isBelow(rootIds: SQL): SQL {
  return sql`${agents.id} = any(array(with recursive below(id) as (
    select ${agents.id} from ${agents} where ${isAnyOf(agents.parentId, rootIds)}
    union select child.id from ${agents} child join below on child.parent_id = below.id
  ) select id from below))`;
}

function levelByLevel<Row extends Link>(
  select: (db: Reader, rootIds: string[]) => Promise<Row[]>,
): (db: Reader, rootIds: string[]) => Promise<Row[]> {
  return batched(async (db: Reader, rootLists: string[][]): Promise<Row[][]> => {
    const byParent = groupBy(await select(db, rootLists.flat()), ({ parentId }) => parentId);
    return rootLists.map((rootIds) => {
      const parentIds = new Set(rootIds);
      // A set's iterator also visits what is added meanwhile.
      for (const id of parentIds) for (const child of byParent.get(id) ?? []) parentIds.add(child.id);
      return [...parentIds].flatMap((id) => byParent.get(id) ?? []);
    });
  });
}

/** Everyone below these agents, ended or not, level by level. It is one statement, however deep the trees are. */
export const descendantsOf = levelByLevel(
  selectBuiltOnce((db, rootIds: SQL) => db.select().from(agents).where(isBelow(rootIds)).orderBy(agents.seq)),
);

/** The same without their details, which each level of a deep tree would read again. */
export const linksBelow = levelByLevel(
  selectBuiltOnce((db, rootIds: SQL) =>
    db
      .select({ id: agents.id, parentId: agents.parentId, endedAt: agents.endedAt })
      .from(agents)
      .where(isBelow(rootIds)),
  ),
);

function follows(verb: Verb, root: AgentRow, descendant: AgentRow): boolean {
  if (descendant.endedAt) return false;
  const isAsleep = descendant.phase === "hibernated" || isKeptAfterExit(descendant);
  switch (verb) {
    case "wake":
      return (
        isAsleep &&
        descendant.hibernatedInBatchId !== null &&
        descendant.hibernatedInBatchId === root.hibernatedInBatchId
      );
    case "unpause":
      return descendant.gate !== null && descendant.gate.batchId === root.gate?.batchId;
    case "hibernate":
      return !isAsleep;
    default:
      return true;
  }
}

/** The agents that a verb covers: those named and their subtrees. For wake and unpause, only those stopped together. */
export async function reachOf(
  db: Reader,
  verb: Verb,
  named: AgentRow[],
  except: string[] = [],
): Promise<Reach> {
  const reach: Reach = { agents: [...named], spared: [] };
  if (verb === "interrupt") return reach;
  const rootOf = keyBy(named, ({ id }) => id);
  for (const child of await descendantsOf(db, [...rootOf.keys()])) {
    const root = rootOf.get(child.parentId ?? "");
    if (!root || rootOf.has(child.id)) continue;
    const reason = !bringsBack(verb) && !child.endedAt && whySpared(child);
    if (reason) {
      reach.spared.push({ id: child.id, name: child.name, reason, rootId: root.id });
      continue;
    }
    rootOf.set(child.id, root);
    if (follows(verb, root, child) && !except.includes(child.id)) reach.agents.push(child);
  }
  return reach;
}
