import { Unreachable } from "@/lib/backends/drivers/unreachable";
import { lossOf } from "@/lib/lifecycle/runs/disk";
import { isPersonsChoice } from "@/lib/model/consent";
import { isLive } from "@/lib/model/phases";
import { type Rescue, rescue } from "./rescue";
import type { StepContext, StepResult } from "./step";

const COPY_AGAIN_MS = 15_000;

/** Blocks until a person accepts the loss: the copy failed or is incomplete, and the disk is about to be destroyed. */
export async function awaitAcceptance(
  { runtime, agent, report }: StepContext,
  saved: Rescue,
): Promise<StepResult> {
  const health = await runtime.backends.health(agent.backend);
  if (health.status !== "ok") throw new Unreachable(health.detail);
  const detail = `${saved.problem} Going on would destroy its disk.`;
  if (saved.commit) await report({ ...saved, detail });
  return { status: "blocked", blockedOn: "loss", detail, retryMs: COPY_AGAIN_MS };
}

/** Where the disk dies with the agent, its work is copied out first. If it cannot be, a person must accept the loss. */
export async function copyWork(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const { verb, options } = operation;
  const loss = lossOf(runtime, agent, verb, options);
  if (!loss || (loss.copy === "first" && !isLive(agent)))
    return { status: "skipped", detail: "It is no longer running." };
  const lost = loss.description ? [loss.description] : [];
  const isAsked =
    (options.acceptLoss || options.allowDirty) && isPersonsChoice(operation.actor, operation.approval);
  const isAccepted = options.waived?.includes("loss") || (loss.copy === "never" && isAsked);
  if (isAccepted) return { status: "skipped", detail: "The loss was accepted.", warnings: lost };
  if (loss.copy === "never")
    return { status: "blocked", blockedOn: "loss", detail: `${loss.description} Curfew cannot copy it out.` };

  const saved = await rescue(context);
  if (saved.problem && loss.takesWork) return awaitAcceptance(context, saved);
  return { status: "succeeded", ...saved, warnings: [...saved.warnings, ...lost] };
}
