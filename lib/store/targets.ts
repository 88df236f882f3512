import { and, eq, inArray, isNull, or, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { isAnyOf, textArray } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import {
  ambiguous,
  meaningsAmong,
  type Scope as NameScope,
  onlyMeaning,
  splitTarget,
} from "@/lib/model/targets";
import { allDone, batched } from "@/lib/util/batched";
import { groupBy, unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { foldCase } from "@/lib/util/fold-case";
import { unknownAgent } from "./agents";
import { suggestTargets } from "./suggest";

export interface Scope extends NameScope {
  /** The caller may not list this workspace, so gets no suggestions from it. */
  isForeign?: boolean;
}

const selectCandidates = selectBuiltOnce((db, texts: SQL, foldedTexts: SQL) => {
  // Beyond ASCII the database's `lower` depends on its locale, so those issues are all read and compared here.
  const folded = textArray(foldedTexts);
  const isOfIssue = and(
    isNull(agents.endedAt),
    sql`(lower(${agents.issue} collate "C") = any(${folded}) or ${agents.issue} ~ '[^ -~]')`,
  );
  return db
    .select()
    .from(agents)
    .where(or(isAnyOf(agents.id, texts), isAnyOf(agents.name, texts), isOfIssue))
    .orderBy(agents.seq);
});

/** For each text: the agent with that id, all that have had that name, and those not yet ended that have that issue. */
const candidatesFor = batched(async (db: Reader, texts: string[]): Promise<AgentRow[][]> => {
  const rows = await selectCandidates(db, texts, texts.map(foldCase));
  const [byId, byName, byIssue] = [
    groupBy(rows, ({ id }) => id),
    groupBy(rows, ({ name }) => name),
    groupBy(rows, ({ issue }) => issue && foldCase(issue)),
  ];
  return texts.map((text) =>
    unique([byId.get(text), byName.get(text), byIssue.get(foldCase(text))].flatMap((found) => found ?? [])),
  );
});

async function unknownTarget(db: Reader, target: string, scope: Scope): Promise<CurfewError> {
  const { message, hint } = unknownAgent(target);
  return new CurfewError(
    "NOT_FOUND",
    scope.workspace ? `${message.slice(0, -1)} in workspace ${scope.workspace}.` : message,
    (!scope.isForeign && (await suggestTargets(db, target, scope.workspace))) || hint,
  );
}

/** The agents of each target. It throws for the first that is unknown, so suggestions are worked out only once. */
export async function resolveTargets(db: Reader, targets: string[], scope: Scope): Promise<AgentRow[][]> {
  const candidates = await allDone(targets.map((target) => candidatesFor(db, splitTarget(target).text)));
  const meant: AgentRow[][] = [];
  for (const [index, target] of targets.entries()) {
    const found = onlyMeaning(target, meaningsAmong(candidates[index] ?? [], target, scope));
    if (!found) throw await unknownTarget(db, target, scope);
    meant.push(found);
  }
  return meant;
}

export async function resolveTarget(db: Reader, target: string, scope: Scope): Promise<AgentRow[]> {
  return (await resolveTargets(db, [target], scope)).flat();
}

export async function resolveOne(db: Reader, target: string, scope: Scope): Promise<AgentRow> {
  const [agent, ...others] = await resolveTarget(db, target, scope);
  if (agent && others.length === 0) return agent;
  throw ambiguous(`"${target}" stands for ${others.length + 1} agents.`, "Give one agent's name or id.");
}

/** The agents that a batch hibernated or paused, and that nothing has brought back or ended since. */
export function stoppedBy(db: Reader, batchId: string, wayBack: "wake" | "unpause"): Promise<AgentRow[]> {
  const isStill =
    wayBack === "wake"
      ? and(
          inArray(agents.phase, ["hibernated", "exited"]),
          isNull(agents.endedAt),
          eq(agents.hibernatedInBatchId, batchId),
        )
      : sql`${agents.gate} ->> 'batchId' = ${batchId}`;
  return db.select().from(agents).where(isStill).orderBy(agents.seq);
}

/** For filters: returns the id or name without its prefix, and throws if no agent has ever had it. */
export async function requireKnownAgent(db: Reader, target: string): Promise<string> {
  const text = target.replace(/^(id|name):/, "");
  const [agent] = await db
    .select({ id: agents.id })
    .from(agents)
    .where(or(eq(agents.id, text), eq(agents.name, text), sql`${agents.formerNames} ? ${text}`))
    .limit(1);
  if (!agent) throw unknownAgent(target);
  return text;
}
