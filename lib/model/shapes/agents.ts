import { z } from "zod";
import { KINDS, PHASES } from "@/db/types";
import { agentBudget, overBudget } from "./budget";
import { actor, blocker, maybeText, next, operationStatus, person, texts, time, verb } from "./common";
import { question } from "./questions";
import { nextCurfew, nextWake } from "./schedules";
import { alert, planWindow, spend, subagent } from "./spend";
import { workSummary } from "./work";

const gate = z
  .object({
    by: actor,
    reason: maybeText,
    at: time,
    batchId: z.string().describe("The batch that set it."),
    holdsIssue: z.boolean().optional().describe("No new agent may take up the agent's issue."),
    issueHold: z
      .object({ by: actor, reason: maybeText })
      .optional()
      .describe("Who paused the issue, if that was not done with this gate."),
  })
  .meta({ id: "Gate" });

const vitals = z.object({
  evidence: z.string().describe("What decided the activity."),
  activitySince: time,
  observedAt: time.nullable().describe("When its backend last answered for it."),
  trouble: maybeText.describe("Why its backend did not answer the last time."),
  lastOutput: z.string(),
  cpuPercent: z.number(),
  cpuTrend: z.array(z.number()).describe("The last few values of `cpuPercent`, oldest first."),
  memoryBytes: z.number(),
  processCount: z.int(),
});

const progress = z.object({
  id: z.string(),
  verb,
  status: operationStatus,
  step: z.int().describe("Counted from 1."),
  stepCount: z.int(),
  needsPerson: z.boolean(),
  blockedOn: blocker.optional(),
  detail: maybeText,
});

const hibernation = z.object({
  at: time,
  directory: z.string(),
  branch: maybeText,
  conversationId: maybeText,
  openTasks: texts,
  handoffHash: maybeText,
  wasMidTurn: z.boolean().optional().describe("It had not finished its turn."),
});

export const agent = z
  .object({
    id: z.string(),
    name: z.string(),
    workspace: z.string(),
    kind: z.enum(KINDS),
    backend: z.string(),
    machine: maybeText.describe("With several replicas: the machine that a local backend is on."),
    phase: z.enum(PHASES),
    activity: z.enum(["working", "idle", "waiting", "unresponsive", "unknown"]),
    frozen: z.boolean(),
    gate: gate.nullable(),
    parentId: maybeText,
    owner: person.nullable().describe("The person who spawned or adopted it, or its parent's owner."),
    issue: maybeText,
    runId: z.string(),
    operationId: maybeText.describe("The operation that holds it."),
    request: z.object({ id: z.string(), verb }).nullable().describe("A verb on it that waits for approval."),
    scheduled: z
      .array(z.object({ operationId: z.string(), verb, at: time, actor }))
      .describe("The approved operations on it that wait for their time, soonest first."),
    exit: z.object({ code: z.int().nullable(), signal: maybeText }).nullable(),
    harness: z.string(),
    directory: z
      .string()
      .describe("Where it works, which may be a work tree that its CLI made or moved into."),
    launchDirectory: z.string(),
    command: texts,
    tool: maybeText.describe("The other tool that manages it."),
    protected: z.boolean(),
    adopted: z.boolean(),
    demo: z.boolean(),
    interrupted: z.boolean().describe("It was cut off, as by a reboot, and waits to be woken or dismissed."),
    dismissed: z.boolean().describe("A person took it off the fleet without stopping it. It may still run."),
    isInterruptible: z.boolean().describe("It runs, and Curfew knows the key that ends its turn."),
    wakeObstacle: maybeText,
    survivors: z.int(),
    conversationId: maybeText.describe("Its agent CLI's conversation, where that is known."),
    task: maybeText.describe(
      "As the agent last reported it, or else what its conversation says that it was asked.",
    ),
    question: question.nullable().describe("What it asks, while it is `waiting` and its screen can be read."),
    unread: z
      .object({ at: time, lastWords: z.string() })
      .nullable()
      .describe("It has finished its turn, and nobody has looked at it since."),
    model: maybeText.describe("The model that answered it last."),
    spend: spend.nullable().describe("Over all its runs, with its subagents. Null where nothing is known."),
    treeSpend: spend
      .nullable()
      .describe("With the agents below it, ended ones too. Null if they have spent nothing."),
    budget: agentBudget.nullable().describe("For itself and the agents below it."),
    overBudget: overBudget.nullable().describe("The budget that is used up, and keeps it from running."),
    alerts: z.array(alert),
    planWindows: z
      .array(planWindow)
      .describe("How much of a subscription is used, where its CLI records that."),
    subagents: z.array(subagent).describe("The latest of those that its CLI has started in this run."),
    openTasks: texts,
    snapshot: hibernation.nullable().describe("Set while it is hibernated."),
    hibernatedInBatchId: maybeText,
    operation: progress.nullable().describe("How far the operation that holds it has come."),
    vitals: vitals.nullable().describe("What was last observed of a live agent."),
    repository: z
      .object({
        name: z.string(),
        path: z.string().describe("The same for all its work trees."),
        branch: maybeText,
      })
      .nullable(),
    work: workSummary.nullable().describe("Its repository, as last seen."),
    createdAt: time,
    endedAt: time.nullable(),
  })
  .meta({ id: "Agent" });

export const waited = z.object({ agent, isMet: z.boolean().describe("False if the time ran out first.") });

export const oneAgent = z.object({ agent });
export const spawned = z.object({ agent: agent.nullable().describe("Null for a dry run.") });
export const agentPage = z.object({ agents: z.array(agent), next });

export const fleet = z.object({
  gate: gate.nullable(),
  diskTrouble: maybeText,
  nextCurfew: nextCurfew.nullable().describe("The next stop of any schedule."),
  nextWake: nextWake.nullable().describe("The next wake of a schedule that has agents stopped."),
});

export type AgentView = z.infer<typeof agent>;
export type AgentPage = z.infer<typeof agentPage>;
export type VitalsView = z.infer<typeof vitals>;
export type OperationProgress = z.infer<typeof progress>;
export type FleetStatus = z.infer<typeof fleet>;
