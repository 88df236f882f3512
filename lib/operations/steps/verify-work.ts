import { and, eq, isNull, ne } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import { diskOf, lossOf } from "@/lib/agents/disk";
import { otherWorkTree } from "@/lib/agents/other-work-tree";
import { hasEnded, isLive } from "@/lib/agents/phases";
import { driverOf } from "@/lib/agents/store";
import { Unreachable } from "@/lib/drivers/unreachable";
import { checkWork, describeRisk, type Work } from "@/lib/git/work";
import type { Runtime } from "@/lib/runtime/runtime";
import { listSome, plural } from "@/lib/util/format";
import type { StepContext, StepResult } from "../step";
import { holdingOperations } from "../store";
import { ask } from "./ask";

/** Other live agents in the same directory, whose changes these may be. One that is being killed does not count. */
export async function sharersOf(runtime: Runtime, agent: AgentRow): Promise<AgentRow[]> {
  const { db } = runtime;
  const { id } = diskOf(runtime, agent);
  const others = await db
    .select()
    .from(agents)
    .where(and(eq(agents.directory, agent.directory), ne(agents.id, agent.id), isNull(agents.endedAt)));
  const holders = others.length > 0 ? await holdingOperations(db) : null;
  return others.filter(
    (other) =>
      isLive(other) && diskOf(runtime, other).id === id && !holders?.get(other.id)?.verb.endsWith("kill"),
  );
}

export function describeOpenTasks({ openTasks }: AgentRow): string | null {
  return openTasks.length > 0 ? `${plural(openTasks.length, "open task")}: ${listSome(openTasks)}.` : null;
}

function describeClean(work: Work): string {
  if (work.state !== "repository") return "Its directory is not a git repository.";
  return `Nothing is uncommitted.${work.unpushed ? ` ${plural(work.unpushed, "unpushed commit")} will stay on disk.` : ""}`;
}

const COMMIT_REQUEST =
  "This is Curfew, your supervisor. This session is about to be ended. Commit your uncommitted work to the current branch now, as it is, and conclude any merge or rebase. Do not push, and do not discard anything.";

async function checkTrees({
  runtime,
  operation,
  agent,
  abort,
}: StepContext): Promise<{ work: Work; uncommitted: string; riskElsewhere: string | null }> {
  const work = await diskOf(runtime, agent).checkWork(abort);
  const diskDies = lossOf(runtime, agent, operation.verb, operation.options)?.takesWork;
  const elsewhere = await otherWorkTree(runtime, agent, abort);
  const riskElsewhere = elsewhere && describeRisk(await checkWork(elsewhere, abort));
  const uncommitted = [describeRisk(work, { diskDies }), riskElsewhere && `In ${elsewhere}: ${riskElsewhere}`]
    .filter(Boolean)
    .join(" ");
  return { work, uncommitted, riskElsewhere };
}

/** The block stands either way. It needs a person unless the agent is at work on the request. */
async function askToCommit(context: StepContext, risk: string): Promise<StepResult> {
  const asking = await ask(context, "commit", COMMIT_REQUEST);
  // It may have committed between the check and its answer.
  if (asking.state === "answered" && !(await checkTrees(context)).uncommitted)
    return { status: "waiting", detail: "It has committed." };
  const news =
    asking.state === "answered"
      ? "It was asked to commit, and has not."
      : asking.state === "unreachable"
        ? ""
        : asking.detail;
  return {
    status: "blocked",
    blockedOn: "work",
    needsPerson: asking.state !== "pending",
    detail: `${risk} ${news}`.trim(),
  };
}

export async function verifyWork(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  if (hasEnded(agent)) return { status: "skipped", detail: "It has already ended." };
  if (lossOf(runtime, agent, operation.verb, operation.options)?.copy === "never")
    return { status: "skipped", detail: "Its backend gives no access to its directory." };
  const { work, uncommitted, riskElsewhere } = await checkTrees(context);
  if (work.state === "unreadable" && !driverOf(runtime, agent).capabilities.local) {
    if (!isLive(agent))
      return { status: "skipped", detail: "Its directory has been out of reach since it was stopped." };
    const { status, detail } = await runtime.backends.health(agent.backend);
    if (status !== "ok") throw new Unreachable(detail);
  }
  const openTasks = describeOpenTasks(agent);
  const risk = [uncommitted, openTasks].filter(Boolean).join(" ");
  if (!risk) return { status: "succeeded", detail: describeClean(work) };
  if (operation.options.allowDirty) return { status: "succeeded", detail: `${risk} Going ahead, as asked.` };

  const sharers = riskElsewhere ? [] : await sharersOf(runtime, agent);
  // Curfew never asks an agent to push.
  const isOnlyUnpushed = work.state === "repository" && !describeRisk(work) && !riskElsewhere;
  if (uncommitted && sharers.length === 0 && work.state === "repository" && !isOnlyUnpushed)
    return askToCommit(context, risk);
  if (openTasks || sharers.length === 0) return { status: "blocked", blockedOn: "work", detail: risk };
  const detail = `${risk} The directory is shared with ${listSome(sharers.map(({ name }) => name))}, so this did not block.`;
  return { status: "succeeded", detail, warnings: [detail] };
}
