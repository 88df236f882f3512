import { workspaces } from "@/db/schema";
import { POLICY_NAMES, type PolicyLimit, type PolicyName } from "@/db/types";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { POLICIES } from "@/lib/model/policies";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { holdingOperation } from "@/lib/store/operations";
import { reachOf } from "@/lib/store/subtree";
import { loadWorkspace } from "@/lib/store/workspaces";
import { isCurfewError } from "@/lib/util/errors";
import { assess, type Finding, hasActed, policyContext } from "./assess";
import { interruptLoop } from "./interrupt";

async function act(
  runtime: Runtime,
  policy: PolicyName,
  limit: PolicyLimit,
  { agent: seen, why, since }: Finding,
  findings: Finding[],
): Promise<void> {
  const { verb } = POLICIES[policy];
  const ctx = policyContext(runtime, policy);
  if (limit === "interrupt") return interruptLoop(ctx, seen, `${seen.name} ${why}.`);
  await write(runtime, async (tx) => {
    // Reread: the assessment took time, and an operation on its parent may have reached it since.
    const agent = await getAgent(tx, seen.id);
    const isStillSo =
      agent.runId === seen.runId &&
      agent.phase === "running" &&
      (await loadWorkspace(tx, agent.workspace)).policies[policy] === limit;
    if (
      !verb ||
      !isStillSo ||
      (await holdingOperation(tx, agent.id)) ||
      (await hasActed(tx, ctx, agent, since))
    )
      return;
    const reached = new Set((await reachOf(tx, verb, [agent])).agents.map(({ id }) => id));
    const overLimit = findings.map((finding) => finding.agent.id).filter((id) => reached.has(id));
    await recordBatch(tx, ctx, [agent], {
      verb,
      reason: `${agent.name} ${why}.`,
      options: { ...DEFAULT_OPTIONS, overLimit },
    });
  });
  runtime.supervisor.advanceSoon();
}

/** A policy only asks for verbs, under the same approvals as anyone, and none of its verbs lifts a gate. */
export async function enforcePolicies(runtime: Runtime): Promise<void> {
  for (const { name, policies } of await runtime.db.select().from(workspaces)) {
    for (const policy of POLICY_NAMES) {
      const limit = policies[policy];
      if (limit === undefined) continue;
      const findings = await assess(runtime, name, policy, limit);
      for (const finding of findings.filter(
        ({ exemption, agent }) => !exemption && runtime.replicas.handles(agent),
      )) {
        await act(runtime, policy, limit, finding, findings).catch((err) => {
          if (!isCurfewError(err)) throw err;
          runtime.logger.warn(
            { policy, agentId: finding.agent.id, cause: err.message },
            "a policy's request was refused",
          );
        });
      }
    }
  }
}
