import { and, eq, isNull, ne } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import { hasEnded, isLive } from "@/lib/agents/phases";
import { checkWork, describeRisk } from "@/lib/git/work";
import { listSome, plural } from "@/lib/util/format";
import type { StepContext, StepResult } from "../step";
import { holdingOperations } from "../store";

/** Other live agents in the same directory, whose changes these may be. One that is being killed does not count. */
export async function sharersOf(db: Reader, agent: AgentRow): Promise<AgentRow[]> {
  const others = await db
    .select()
    .from(agents)
    .where(and(eq(agents.directory, agent.directory), ne(agents.id, agent.id), isNull(agents.endedAt)));
  const holders = others.length > 0 ? await holdingOperations(db) : null;
  return others.filter((other) => isLive(other) && !holders?.get(other.id)?.verb.endsWith("kill"));
}

export async function verifyWork({ runtime, operation, agent, abort }: StepContext): Promise<StepResult> {
  if (hasEnded(agent)) return { status: "skipped", detail: "It has already ended." };
  const work = await checkWork(agent.directory, abort);
  const risk = describeRisk(work);
  if (!risk) {
    if (work.state !== "repository")
      return { status: "succeeded", detail: "Its directory is not a git repository." };
    const unpushed = work.unpushed ? ` ${plural(work.unpushed, "unpushed commit")} will stay on disk.` : "";
    return { status: "succeeded", detail: `Nothing is uncommitted.${unpushed}` };
  }
  if (operation.options.allowDirty) return { status: "succeeded", detail: `${risk} Going ahead, as asked.` };
  const sharers = await sharersOf(runtime.db, agent);
  if (sharers.length === 0) return { status: "blocked", detail: risk };
  const detail = `${risk} The directory is shared with ${listSome(sharers.map(({ name }) => name))}, so this did not block.`;
  return { status: "succeeded", detail, warnings: [detail] };
}
