import type { AgentRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { describeRisk } from "@/lib/backends/git/work";
import { admit, freezeObstacleOf, needsReason } from "@/lib/lifecycle/requests/admission";
import { needsApproval, type Order } from "@/lib/lifecycle/requests/record";
import { termsFor } from "@/lib/lifecycle/requests/terms";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { sharersOf } from "@/lib/lifecycle/runs/other-work";
import { isResumable } from "@/lib/lifecycle/runs/resume-plan";
import { authorize } from "@/lib/model/authorize";
import { listOpenTasks } from "@/lib/model/open-tasks";
import { isLive } from "@/lib/model/phases";
import type { AgentImpact, Impact } from "@/lib/model/shapes/impact";
import { describeNeeds, needsOf, neverSignedIn } from "@/lib/model/tally";
import type { Context } from "@/lib/runtime/runtime";
import { reachOf } from "@/lib/store/subtree";
import { allUsers } from "@/lib/store/users";
import { viewOneAgent } from "@/lib/use-cases/agents/view";
import { CurfewError, toErrorBody } from "@/lib/util/errors";
import { parseInput } from "@/lib/util/parse";
import { examineAll, nothingFound } from "./examine";
import { afterResetOf, storedOptionsOf } from "./options";
import { namedAgents, type VerbInput, verbInputSchema } from "./verb-input";

export async function approvalOutlook(
  ctx: Context,
  verb: Verb,
  agents: AgentRow[],
  options: OperationOptions,
): Promise<Impact["approval"]> {
  const { db } = ctx.runtime;
  const { grant, requirements, escalation } = await termsFor(db, ctx, verb, agents, options);
  if (grant) return { kind: grant.approval.kind, waitingFor: null, neverSignedIn: [], escalation };
  const everyone = await allUsers(db);
  const needs = needsOf({ requirements, userId: ctx.userId }, [], everyone);
  return {
    kind: null,
    waitingFor: describeNeeds(needs),
    neverSignedIn: neverSignedIn(needs, everyone),
    escalation,
  };
}

export async function impactOf(
  ctx: Context,
  {
    verb,
    options,
    liftsFleetGate,
    except,
  }: Pick<Order, "verb" | "options" | "except"> & { liftsFleetGate?: boolean },
  named: AgentRow[],
): Promise<Impact> {
  const { runtime } = ctx;
  const { agents, spared } = await reachOf(runtime.db, verb, named, except);
  if (ctx.workspace && agents.some(({ workspace }) => workspace !== ctx.workspace))
    throw new CurfewError(
      "PERMISSION_DENIED",
      "An agent may not look into another workspace.",
      "Ask without a preview: add --yes.",
    );
  const namedIds = new Set(named.map(({ id }) => id));
  const touched: AgentRow[] = [];
  const findings = await examineAll(ctx, agents, { verb, options });

  async function assess(agent: AgentRow): Promise<AgentImpact> {
    const { inspection, work, staleWork, otherWork, containers, loss, sideEffect, leavesRunning, wayBack } =
      findings.get(agent.id) ?? nothingFound(ctx, agent, { verb, options });
    const [admission, sharers] = await Promise.all([
      admit(runtime.db, ctx, verb, agent, options, liftsFleetGate),
      sharersOf(runtime, agent),
    ]);
    if (needsApproval(ctx, options, { agent, admission })) touched.push(agent);
    const freezeObstacle = freezeObstacleOf(ctx, agent);
    const isHeld = isLive(agent) && admission.kind !== "gate-only" && !(freezeObstacle && agent.wakeObstacle);
    const stops =
      verb === "pause"
        ? isHeld && (options.stop || freezeObstacle)
        : verb === "hibernate" || verb.endsWith("kill");
    return {
      agent: await viewOneAgent(runtime, agent),
      named: namedIds.has(agent.id),
      refusal: admission.kind === "refuse" ? toErrorBody(admission.error) : null,
      needsReason: needsReason(ctx, verb, agent),
      processes: (inspection?.processes ?? []).map(({ pid, name, memoryBytes, ports }) => ({
        pid,
        name,
        memoryBytes,
        ports,
      })),
      sparedProcesses: inspection?.spared ?? [],
      unreachable: !inspection,
      containers: stops ? (containers ?? []) : [],
      containersUnchecked: Boolean(stops && inspection && !containers),
      loss: loss?.description ? loss : null,
      sideEffect: stops ? sideEffect : null,
      leavesRunning: ((stops || verb === "pause") && leavesRunning) || null,
      work,
      staleWork,
      otherWork: otherWork.map((other) => ({
        ...other,
        sharedWith: other.sharedWith.filter((name) => !agents.some((reached) => reached.name === name)),
      })),
      risk:
        [
          loss?.copy !== "never" && describeRisk(work, { diskDies: loss?.takesWork }),
          ...otherWork.map(({ risk }) => risk),
          listOpenTasks(agent.openTasks),
        ]
          .filter(Boolean)
          .join(" ") || null,
      sharedWith: sharers
        .filter(({ id }) => !agents.some((other) => other.id === id))
        .map(({ name }) => name),
      resumable: isResumable(runtime, agent),
      cannotBeAsked: whyCannotBeAsked(runtime, agent),
      wayBack: admission.kind === "start" || admission.kind === "later" ? wayBack : null,
      pauseBy: isHeld ? (options.stop || freezeObstacle ? "stop" : "freeze") : "gate",
      freezeObstacle,
    };
  }

  return {
    verb,
    agents: await Promise.all(agents.map(assess)),
    spared,
    approval: await approvalOutlook(ctx, verb, touched, options),
    graceMs: runtime.config.limits.grace,
  };
}

export async function previewOf(ctx: Context, verbInput: VerbInput): Promise<Impact> {
  const options = storedOptionsOf(ctx.runtime, verbInput);
  const named = await namedAgents(ctx.runtime.db, ctx, verbInput);
  if (verbInput.options.untilReset) afterResetOf(ctx.runtime, named);
  return impactOf(ctx, { verb: verbInput.verb, options }, named);
}

export function previewImpact(ctx: Context, input: unknown): Promise<Impact> {
  authorize(ctx, "list agents");
  return previewOf(ctx, parseInput(verbInputSchema, input));
}
