import { z } from "zod";
import { KINDS } from "@/db/types";
import { actor, maybeText, next, person, texts, time, verb } from "./common";

export const gate = z.object({ by: actor, reason: maybeText, at: time }).meta({ id: "Gate" });

export const agent = z
  .object({
    id: z.string(),
    name: z.string(),
    workspace: z.string(),
    kind: z.enum(KINDS),
    backend: z.string(),
    machine: maybeText.describe("With several replicas: the machine that a local backend is on."),
    phase: z.enum(["starting", "running", "paused", "hibernated", "terminated", "exited"]),
    activity: z.enum(["working", "idle", "waiting", "unresponsive", "unknown"]),
    frozen: z.boolean(),
    gate: gate.nullable(),
    parentId: maybeText,
    owner: person.nullable().describe("The person who spawned or adopted it, or its parent's owner."),
    issue: maybeText,
    runId: z.string(),
    operationId: maybeText.describe("The operation that holds it."),
    request: z.object({ id: z.string(), verb }).nullable().describe("A verb on it that waits for approval."),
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
    wakeObstacle: maybeText,
    survivors: z.int(),
    conversationId: maybeText,
    task: maybeText,
    openTasks: texts,
    vitals: z
      .object({
        evidence: z.string(),
        activitySince: time,
        lastOutput: z.string(),
        cpuPercent: z.number(),
        memoryBytes: z.number(),
        processCount: z.int(),
      })
      .nullable(),
    createdAt: time,
    endedAt: time.nullable(),
  })
  .meta({ id: "Agent" });

export const oneAgent = z.object({ agent });
export const spawned = z.object({ agent: agent.nullable().describe("Null for a dry run.") });
export const agentPage = z.object({ agents: z.array(agent), next });

export const work = z
  .discriminatedUnion("state", [
    z.object({
      state: z.literal("repository"),
      branch: maybeText,
      fileCount: z.int(),
      unpushed: z.int().nullable(),
      underWay: maybeText,
    }),
    z.object({ state: z.literal("unreadable"), cause: z.string() }),
    z.object({ state: z.literal("no-repository") }),
  ])
  .meta({ id: "Work" });

export const diff = z.object({ patch: z.string(), truncated: z.boolean() }).nullable();

export const messagePage = z.object({
  messages: z.array(
    z
      .object({
        id: z.string(),
        agentId: z.string(),
        agentName: z.string(),
        actor,
        text: z.string(),
        status: z.enum(["queued", "typed", "submitted", "delivered", "unconfirmed", "withdrawn"]),
        detail: maybeText,
        createdAt: time,
      })
      .meta({ id: "Message" }),
  ),
  next,
});
