import type { OperationRow } from "@/db/schema";
import { Unreachable } from "@/lib/backends/drivers/unreachable";
import { localDisk } from "@/lib/backends/git/disk";
import type { Purpose } from "@/lib/backends/git/queue";
import { describeRisk, type Work } from "@/lib/backends/git/work";
import { withFreshCliState } from "@/lib/lifecycle/runs/cli-state";
import { diskOf, lossOf } from "@/lib/lifecycle/runs/disk";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { otherWorkOf, sharersOf } from "@/lib/lifecycle/runs/other-work";
import { countOpenTasks } from "@/lib/model/open-tasks";
import { hasEnded, isLive } from "@/lib/model/phases";
import { unique } from "@/lib/util/collections";
import { listSome, plural } from "@/lib/util/format";
import { ask } from "./ask";
import type { StepContext, StepResult } from "./step";
import { untilWorkChanges } from "./work-changes";

function describeClean(work: Work): string {
  if (work.state !== "repository") return "Its directory is not a git repository.";
  return `Nothing is uncommitted.${work.unpushed ? ` ${plural(work.unpushed, "unpushed commit")} will stay on disk.` : ""}`;
}

const COMMIT_PROMPT =
  "This is Curfew, your supervisor. This session is about to be ended. Commit your uncommitted work to the current branch now, as it is, and conclude any merge or rebase. Do not push, and do not discard anything.";

/** The first check holds up a stop. Those that follow a block repeat by themselves. */
const purposeOf = ({ status }: OperationRow): Purpose => (status === "blocked" ? "background" : "stop");

async function checkOwnTree({
  runtime,
  operation,
  agent,
  abort,
}: StepContext): Promise<{ work: Work; uncommitted: string | null }> {
  const work = await diskOf(runtime, agent).checkWork(abort, purposeOf(operation));
  const diskDies = lossOf(runtime, agent, operation.verb, operation.options)?.takesWork;
  const risk = describeRisk(work, { diskDies });
  return { work, uncommitted: risk && agent.cliState?.tree ? `In ${agent.cliState.tree}: ${risk}` : risk };
}

/** The step stays blocked either way. It needs a person unless the agent is working on the commit. */
async function askToCommit(context: StepContext, risk: string): Promise<StepResult> {
  const asking = await ask(context, "commit", COMMIT_PROMPT);
  // It may have committed between the check and its answer.
  if (asking.state === "answered" && !(await checkOwnTree(context)).uncommitted)
    return { status: "waiting", detail: "It has committed." };
  const news =
    asking.state === "answered"
      ? "It was asked to commit, and has not."
      : asking.state === "pending"
        ? asking.detail
        : asking.state === "unanswered"
          ? `It has not committed, because ${asking.cause}.`
          : "";
  return {
    status: "blocked",
    blockedOn: "work",
    needsPerson: asking.state !== "pending",
    detail: `${risk} ${news}`.trim(),
  };
}

export async function verifyWork(given: StepContext): Promise<StepResult> {
  const context = { ...given, agent: await withFreshCliState(given.runtime, given.agent) };
  const { runtime, operation, agent, abort } = context;
  if (hasEnded(agent)) return { status: "skipped", detail: "It has already ended." };
  if (lossOf(runtime, agent, operation.verb, operation.options)?.copy === "never")
    return { status: "skipped", detail: "Its backend gives no access to its directory." };
  const checkedAt = Date.now();
  const { work, uncommitted } = await checkOwnTree(context);
  if (work.state === "unreadable" && !driverOf(runtime, agent).isLocal) {
    if (!isLive(agent))
      return { status: "skipped", detail: "Its directory has been out of reach since it was stopped." };
    const { status, detail } = await runtime.backends.health(agent.backend);
    if (status !== "ok") throw new Unreachable(detail);
  }
  const openTasks = countOpenTasks(agent.openTasks);
  const elsewhere = await otherWorkOf(runtime, agent, (directory) =>
    localDisk(directory).checkWork(abort, purposeOf(operation)),
  );
  const risk = [uncommitted, ...elsewhere.map((other) => other.risk), openTasks].filter(Boolean).join(" ");
  if (!risk) return { status: "succeeded", detail: describeClean(work) };
  if (operation.options.allowDirty) return { status: "succeeded", detail: `${risk} Going ahead, as asked.` };

  const sharers = uncommitted ? (await sharersOf(runtime, agent)).map(({ name }) => name) : [];
  // Curfew never asks an agent to push.
  const isOnlyUnpushed = work.state === "repository" && !describeRisk(work);
  const atRisk = [
    ...(uncommitted ? [{ disk: diskOf(runtime, agent), work }] : []),
    ...elsewhere.map((other) => ({ disk: localDisk(other.directory), work: other.work })),
  ];
  const wait = untilWorkChanges(context, atRisk, checkedAt);
  if (uncommitted && sharers.length === 0 && work.state === "repository" && !isOnlyUnpushed) {
    const result = await askToCommit(context, risk);
    return result.needsPerson ? { ...result, ...wait } : result;
  }
  // It is not asked to commit in a directory that it has left: the changes there may be a person's.
  const sharings = [...(uncommitted ? [sharers] : []), ...elsewhere.map(({ sharedWith }) => sharedWith)];
  if (openTasks || sharings.some((names) => names.length === 0))
    return { status: "blocked", blockedOn: "work", detail: risk, ...wait };
  const detail = `${risk} The directory is shared with ${listSome(unique(sharings.flat()))}, so this did not block.`;
  return { status: "succeeded", detail, warnings: [detail] };
}
