import path from "node:path";
import { and, eq, isNull, ne, or, sql } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import { describeRisk, type Work } from "@/lib/backends/git/work";
import { isLinkedWorkTree } from "@/lib/backends/harnesses/work-tree";
import { isLive } from "@/lib/model/phases";
import type { OtherWork } from "@/lib/model/shapes/impact";
import type { Runtime } from "@/lib/runtime/runtime";
import { holdingOperations } from "@/lib/store/operations";
import { diskOf, otherDirectoriesOf, workDirectoryOf } from "./disk";
import { driverOf, runOf } from "./driver";

/** Other live agents that work in this directory of the agent's. One that is being killed does not count. */
export async function sharersOf(
  runtime: Runtime,
  agent: AgentRow,
  directory = workDirectoryOf(agent),
): Promise<AgentRow[]> {
  const { db } = runtime;
  const { id } = driverOf(runtime, agent).disk(runOf(agent), directory);
  const isThere = or(eq(agents.directory, directory), sql`${agents.cliState}->>'tree' = ${directory}`);
  const others = await db
    .select()
    .from(agents)
    .where(and(isThere, ne(agents.id, agent.id), isNull(agents.endedAt)));
  const holders = others.length > 0 ? await holdingOperations(db) : null;
  return others.filter(
    (other) =>
      isLive(other) && diskOf(runtime, other).id === id && !holders?.get(other.id)?.verb.endsWith("kill"),
  );
}

/** A linked work tree inside the main one, as Claude Code makes, does not count as an uncommitted change. */
function withoutWorkTrees(work: Work): Work {
  if (work.state !== "repository") return work;
  const files = work.files.filter((file) => !isLinkedWorkTree(path.join(work.root, file.path)));
  return { ...work, files, fileCount: work.fileCount - (work.files.length - files.length) };
}

export async function otherWorkOf(
  runtime: Runtime,
  agent: AgentRow,
  check: (directory: string) => Promise<Work>,
): Promise<OtherWork[]> {
  const found = otherDirectoriesOf(agent).map(async (directory): Promise<OtherWork[]> => {
    const work = withoutWorkTrees(await check(directory));
    const risk = describeRisk(work);
    if (!risk) return [];
    const sharedWith = (await sharersOf(runtime, agent, directory)).map(({ name }) => name);
    return [{ directory, work, risk: `In ${directory}: ${risk}`, sharedWith }];
  });
  return (await Promise.all(found)).flat();
}
