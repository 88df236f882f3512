import { and, eq, gte, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, messages, operations } from "@/db/schema";
import type { PolicyLimit, PolicyName, Verb } from "@/db/types";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isResumable } from "@/lib/lifecycle/runs/resume-plan";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { isLive } from "@/lib/model/phases";
import { POLICIES } from "@/lib/model/policies";
import { isSpared, whySpared } from "@/lib/model/spared";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { isOpen } from "@/lib/store/messages";
import { awaitsApproval, holdingOperation } from "@/lib/store/operations";
import { reachOf } from "@/lib/store/subtree";
import { msSince } from "@/lib/util/clock";
import { messageOf } from "@/lib/util/errors";
import { asClause, formatBytes, formatDuration, listSome } from "@/lib/util/format";
import { backgroundJobs } from "./background-jobs";
import { whyNotInterrupted } from "./interrupt";

export interface Finding extends Breach {
  agent: AgentRow;
  /** Why the policy leaves it alone anyway. */
  exemption: string | null;
}

/** A policy acts once per breach, so that it does not overrule a person who undoes or rejects its action. */
interface Breach {
  /** How it is over the limit. */
  why: string;
  since: Date;
}

export function policyContext(runtime: Runtime, policy: PolicyName): Context {
  const actor = { type: "policy", id: `policy:${policy}`, name: `${POLICIES[policy].title} policy` } as const;
  return { runtime, actor, role: null, userId: null, expiresAt: null, workspace: null, channel: "policy" };
}

/** It goes into the log, so it has the summary and not the evidence. */
function loopOf(runtime: Runtime, agent: AgentRow): Breach | null {
  const loop = meterReadingOf(runtime, agent).alerts.find(({ kind }) => kind === "looping");
  return loop ? { since: new Date(loop.since), why: `is looping (${asClause(loop.summary)})` } : null;
}

function breachOf(runtime: Runtime, policy: PolicyName, limit: PolicyLimit, agent: AgentRow): Breach | null {
  const reading = runtime.vitals.readingOf(agent);
  // Nothing is decided on a backend that does not answer.
  if (!reading?.observedAt || reading.trouble) return null;
  if (policy === "looping") return loopOf(runtime, agent);
  if (typeof limit !== "number") return null;
  const over = (since: Date, what: string): Breach | null =>
    msSince(runtime.clock, since) >= limit
      ? { since, why: `${what} for over ${formatDuration(limit)}` }
      : null;
  if (policy === "run-time") return over(agent.runStartedAt, "has run");
  if (policy === "memory")
    return reading.memoryBytes > limit
      ? {
          since: agent.runStartedAt,
          why: `uses ${formatBytes(reading.memoryBytes)}, above ${formatBytes(limit)}`,
        }
      : null;
  return reading.activity === policy ? over(new Date(reading.activitySince), `has been ${policy}`) : null;
}

export async function hasActed(
  db: Reader,
  { actor }: Context,
  agent: AgentRow,
  since: Date,
): Promise<boolean> {
  const isOwn = and(
    eq(operations.agentId, agent.id),
    gte(operations.createdAt, since),
    eq(sql`${operations.actor} ->> 'id'`, actor.id),
    sql`${operations.options} -> 'overLimit' ? ${agent.id}`,
  );
  return (await db.select({ id: operations.id }).from(operations).where(isOwn).limit(1)).length > 0;
}

/** An agent at its prompt is not always done. */
async function whyNotIdle(runtime: Runtime, agent: AgentRow, limit: number): Promise<string | null> {
  if (!breachOf(runtime, "idle", limit, agent)) return "has not been idle that long";
  if (agent.openTasks.length > 0) return "has open tasks";
  const talks = isConversational(runtime, agent);
  if (agent.wakeObstacle || (talks && !isResumable(runtime, agent)))
    return "could not be brought back as it is";
  if ((await runtime.db.$count(messages, and(eq(messages.agentId, agent.id), isOpen))) > 0)
    return "has a message on its way";
  const jobs = backgroundJobs(
    runtime.harnesses.of(agent),
    (await driverOf(runtime, agent).inspect(runOf(agent))).processes,
  );
  if (jobs.length > 0)
    return `has a background job (${listSome(
      jobs.map(({ name }) => name),
      3,
    )})`;
  return talks && (await viewTerminal(runtime, agent)).state === "draft"
    ? "has unsent text in its input box"
    : null;
}

export const idleCheck = agentCall("rest", ({ runtime }, agent, limit: number) =>
  whyNotIdle(runtime, agent, limit),
);

async function exemptionOf(
  ctx: Context,
  policy: PolicyName,
  limit: PolicyLimit,
  agent: AgentRow,
  { since }: Breach,
): Promise<string | null> {
  const { runtime } = ctx;
  const { db } = runtime;
  if (isSpared(agent)) return whySpared(agent);
  if (limit === "interrupt") return whyNotInterrupted(runtime, agent, since);
  if (await hasActed(db, ctx, agent, since)) return "this policy has already acted on that once";

  // The verb reaches the whole subtree, so no descendant may be exempt either.
  for (const reached of (await reachOf(db, POLICIES[policy].verb as Verb, [agent])).agents) {
    const isTaken =
      (await holdingOperation(db, reached.id)) ||
      (policy === "idle" && (await awaitsApproval(db, reached.id)));
    const cause =
      (isTaken && "has an operation under way") ||
      (reached.gate && (reached === agent || POLICIES[policy].verb !== "pause") && "is on hold") ||
      (policy === "idle" && isLive(reached) && (await idleCheck.for(ctx, reached, Number(limit))));
    if (cause) return `${reached === agent ? "it" : `its child ${reached.name}`} ${cause}`;
  }
  return null;
}

/** The agents that are over a policy's limit now. The preview and the supervisor ask the same question. */
export async function assess(
  runtime: Runtime,
  workspace: string,
  policy: PolicyName,
  limit: PolicyLimit,
): Promise<Finding[]> {
  if (!POLICIES[policy].verb) return [];
  const ctx = policyContext(runtime, policy);
  const findings: Finding[] = [];
  for (const agent of await runtime.db
    .select()
    .from(agents)
    .where(and(eq(agents.workspace, workspace), eq(agents.phase, "running")))
    .orderBy(agents.seq)) {
    const breach = breachOf(runtime, policy, limit, agent);
    if (!breach) continue;
    const exemption = await exemptionOf(ctx, policy, limit, agent, breach).catch(
      (error) => `it could not be checked (${messageOf(error)})`,
    );
    findings.push({ agent, ...breach, exemption });
  }
  return findings;
}
