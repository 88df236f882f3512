import type { AgentRow, OperationRow } from "@/db/schema";
import { whyCannotBeInterrupted } from "@/lib/lifecycle/runs/can-be-asked";
import { diskOf, workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { isKeptAfterExit, isLive } from "@/lib/model/phases";
import { currentStepIndex } from "@/lib/model/progress";
import type { AgentView, OperationProgress, VitalsView } from "@/lib/model/shapes/agents";
import type { Spend } from "@/lib/model/shapes/spend";
import { sumSpend } from "@/lib/model/spend";
import { loadSpendBelow, meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { holdingOperations, scheduledAmong, waitingOperations } from "@/lib/store/operations";
import { type BudgetFields, loadBudgetFields } from "@/lib/use-cases/budgets/view";
import { groupBy } from "@/lib/util/collections";
import { repositoryOf } from "./repository";
import { unreadOf } from "./unread";

function progressOf({ id, verb, status, steps }: OperationRow): OperationProgress {
  const index = currentStepIndex(steps);
  return {
    id,
    verb,
    status,
    step: index + 1,
    stepCount: steps.length,
    needsPerson: steps[index]?.needsPerson ?? false,
    blockedOn: steps[index]?.blockedOn,
    detail: steps[index]?.detail ?? null,
  };
}

function viewAgent(
  runtime: Runtime,
  agent: AgentRow,
  operation: OperationRow | undefined,
  waiting: OperationRow[],
  spentBelow: Spend | null,
  { budget, overBudget, alerts }: BudgetFields,
): AgentView {
  const awaiting = waiting.findLast(({ status }) => status === "awaiting-approval");
  const metered = meterReadingOf(runtime, agent);
  const spend = runtime.meters.prices.spendOf(metered.usage, metered.costUsdPerHour);
  const reading = isLive(agent) ? runtime.vitals.readingOf(agent) : null;
  const work = runtime.vitals.work.get(diskOf(runtime, agent).id);
  const { activity: _, question = null, ...vitals } = reading ?? { activity: null, question: null };
  const activity = activityOf(runtime, agent);
  return {
    id: agent.id,
    name: agent.name,
    workspace: agent.workspace,
    kind: agent.kind,
    backend: agent.backend,
    machine: agent.machine,
    phase: agent.phase,
    activity,
    frozen: agent.frozen,
    gate: agent.gate,
    parentId: agent.parentId,
    owner: agent.owner,
    issue: agent.issue,
    runId: agent.runId,
    operationId: operation?.id ?? null,
    exit: agent.exit,
    harness: agent.harness,
    directory: workDirectoryOf(agent),
    launchDirectory: agent.directory,
    command: agent.command,
    tool: agent.tool?.title ?? null,
    protected: agent.protected,
    adopted: agent.adopted,
    demo: agent.demo,
    interrupted: agent.interrupted,
    dismissed: agent.dismissal !== null,
    repository: repositoryOf(runtime, agent, work),
    isInterruptible: agent.phase === "running" && !whyCannotBeInterrupted(runtime, agent),
    wakeObstacle: agent.wakeObstacle,
    survivors: agent.survivors,
    conversationId: agent.conversation?.id ?? null,
    task: agent.task ?? metered.task,
    question: activity === "waiting" ? question : null,
    unread: activity === "idle" ? unreadOf(agent, metered, reading?.lastOutput ?? "") : null,
    model: metered.model,
    spend,
    treeSpend: spentBelow && sumSpend([spend, spentBelow]),
    budget,
    overBudget,
    alerts: [...alerts, ...metered.alerts.map(({ summary: _, ...alert }) => alert)],
    planWindows: metered.planWindows,
    subagents: metered.subagents,
    openTasks: agent.openTasks,
    snapshot: agent.phase === "hibernated" ? agent.snapshot : null,
    hibernatedInBatchId:
      agent.phase === "hibernated" || isKeptAfterExit(agent) ? agent.hibernatedInBatchId : null,
    createdAt: agent.createdAt.toISOString(),
    endedAt: agent.endedAt?.toISOString() ?? null,
    operation: operation ? progressOf(operation) : null,
    request: awaiting?.requestId ? { id: awaiting.requestId, verb: awaiting.verb } : null,
    scheduled: scheduledAmong(waiting).map(({ id, verb, options, actor }) => ({
      operationId: id,
      verb,
      at: options.at ?? "",
      actor,
    })),
    vitals: reading && (vitals as VitalsView),
    work:
      work?.state === "repository"
        ? { branch: work.branch, fileCount: work.fileCount, unpushed: work.unpushed, underWay: work.underWay }
        : null,
  };
}

export async function viewAgents(runtime: Runtime, rows: AgentRow[]): Promise<AgentView[]> {
  const only = rows.length === 1 ? rows[0]?.id : undefined;
  const holders = await holdingOperations(runtime.db, only);
  const waiting = groupBy(await waitingOperations(runtime.db, only), ({ agentId }) => agentId);
  const below = await loadSpendBelow(runtime, rows);
  const budgetOf = await loadBudgetFields(runtime, rows);
  return rows.map((agent) =>
    viewAgent(
      runtime,
      agent,
      holders.get(agent.id),
      waiting.get(agent.id) ?? [],
      below(agent.id),
      budgetOf(agent),
    ),
  );
}

export async function viewOneAgent(runtime: Runtime, agent: AgentRow): Promise<AgentView> {
  return (await viewAgents(runtime, [agent]))[0] as AgentView;
}
