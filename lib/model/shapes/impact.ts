import { z } from "zod";
import { agent } from "./agents";
import { unadopted } from "./backends";
import {
  approvalKind,
  escalation,
  maybeText,
  neverSignedIn,
  problem,
  process,
  texts,
  time,
  verb,
} from "./common";
import { work } from "./work";

export const sparedAgent = z.object({
  id: z.string(),
  name: z.string(),
  reason: z.string(),
  rootId: z.string().describe("The named agent whose verb would have reached it."),
  loss: z
    .string()
    .optional()
    .describe("For Pause all: what pausing it would destroy, where `acceptLoss` is all that it takes."),
});

const otherWork = z.object({
  directory: z.string(),
  work,
  risk: z.string(),
  sharedWith: texts.describe("Live agents that work there, whose changes these may be."),
});

const containerClaim = z.object({
  id: z.string(),
  name: z.string(),
  project: maybeText,
  standing: z
    .enum(["proven", "offered", "spared"])
    .describe(
      "`proven` is stopped with the agent. `offered` only came from its directory, and may be the user's own.",
    ),
  reason: maybeText.describe("Why it is spared."),
});

const loss = z.object({
  description: maybeText,
  takesWork: z.boolean(),
  copy: z.enum(["first", "after", "never"]),
});

const wayBack = z.object({ kind: z.enum(["resume", "restart", "fresh", "lost"]), detail: z.string() });

const agentImpact = z.object({
  agent,
  named: z.boolean().describe("False for a descendant that the verb reaches."),
  refusal: problem.nullable(),
  needsReason: z.boolean(),
  staleWork: z
    .object({ checkedAt: time.nullable() })
    .optional()
    .describe("Set where git was too slow for this preview. `work` is then from that time, or unknown."),
  processes: z.array(process),
  sparedProcesses: z.array(process),
  work,
  otherWork: z
    .array(otherWork)
    .describe("Unfinished work where it was launched, or in a work tree that it has left."),
  risk: maybeText.describe("What a graceful kill would wait for, unless `sharedWith` has names."),
  sharedWith: texts.describe("Other live agents in the same directory."),
  unreachable: z.boolean().describe("Its backend did not say what it runs."),
  containers: z.array(containerClaim),
  containersUnchecked: z.boolean().describe("An engine did not answer, so `containers` may lack some."),
  loss: loss.nullable().describe("What the verb destroys."),
  sideEffect: maybeText.describe(
    "What the stop does to other agents, through the tool that manages this one.",
  ),
  leavesRunning: maybeText.describe("Work of its own that the stop cannot reach."),
  pauseBy: z.enum(["freeze", "stop", "gate"]).describe("What a pause would do."),
  freezeObstacle: maybeText,
  cannotBeAsked: maybeText.describe("Why Curfew cannot ask it to commit or for a handoff."),
  resumable: z.boolean(),
  wayBack: wayBack
    .nullable()
    .describe("What starting it again would do about its conversation, if the verb involves that."),
});

/** What a verb would do, as things stand now. */
export const impact = z
  .object({
    verb,
    agents: z.array(agentImpact),
    spared: z.array(sparedAgent),
    unadopted: unadopted.optional(),
    approval: z
      .object({ kind: approvalKind.nullable(), waitingFor: maybeText, neverSignedIn, escalation })
      .describe("For the caller: whom it would wait for, or else what would stand as its approval."),
    graceMs: z.int(),
  })
  .meta({ id: "Impact" });

export type SparedAgent = z.infer<typeof sparedAgent>;
export type OtherWork = z.infer<typeof otherWork>;
export type ContainerClaim = z.infer<typeof containerClaim>;
export type AgentImpact = z.infer<typeof agentImpact>;
export type Impact = z.infer<typeof impact>;
