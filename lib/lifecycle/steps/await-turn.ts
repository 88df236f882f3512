import { commandLineOf, lookUp } from "@/lib/backends/processes/inspector";
import type { ProcessId } from "@/lib/backends/processes/types";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { activityOf, driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { loopingSince, modelTroubleOf } from "@/lib/lifecycle/runs/model-trouble";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { updateOperation } from "@/lib/store/operation-changes";
import { formatDuration } from "@/lib/util/format";
import type { StepContext, StepResult } from "./step";
import { stepAgeMs } from "./step";

/** Often, because a loop starts its next round at once. */
const ROUND_CHECK_MS = 100;
const TURN_CHECK_MS = 500;

const waiting = (what: string, retryMs: number): StepResult => ({
  status: "blocked",
  blockedOn: "turn",
  needsPerson: false,
  detail: `Waiting for the end of ${what}.`,
  retryMs,
});

/** The processes of the one-off run of an agent CLI that it has under way. Null if it is no such script. */
async function roundOf({ runtime, operation, agent, report }: StepContext): Promise<ProcessId[] | null> {
  if (operation.options.round) return operation.options.round;
  const driver = driverOf(runtime, agent);
  if (!driver.isLocal) return null;
  const { isAgentCli, isOneOff } = runtime.harnesses.knownClis();
  const clis = (await driver.inspect(runOf(agent))).processes.flatMap(({ pid, start }) =>
    start && isAgentCli(commandLineOf(pid)) ? [{ pid, start }] : [],
  );
  const round = clis.filter(({ pid }) => isOneOff(commandLineOf(pid)));
  if (round.length === 0) return clis.length === 0 && runtime.vitals.cliOf(agent) ? [] : null;
  await report({
    detail: "Found the round that is under way.",
    commit: (tx) => updateOperation(tx, operation.id, { options: { ...operation.options, round } }),
  });
  return round;
}

/** Waits for the end of a turn, or of a loop's round, but not for one that would never come. */
export async function awaitTurn(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const skip = (cause: string): StepResult => ({ status: "skipped", detail: `It did not wait: ${cause}.` });
  if (operation.options.waived?.includes("turn")) return skip("a person chose to stop it now");
  if (agent.phase !== "running") return skip("it is not running");
  const activity = activityOf(runtime, agent);
  const trouble =
    modelTroubleOf(runtime, agent) ??
    (loopingSince(runtime, agent) ? "it is looping" : activity === "unresponsive" && "it is unresponsive");
  if (trouble) return skip(trouble);
  const { afterTurn } = runtime.config.limits;
  if (stepAgeMs(context) > afterTurn) {
    const detail = `Its turn had not ended after ${formatDuration(afterTurn)}.`;
    return { status: "skipped", detail, warnings: [detail] };
  }
  const ended: StepResult = { status: "succeeded", detail: "Its turn is over." };
  if (!whyCannotBeAsked(runtime, agent)) {
    const { state, isBusy } = await viewTerminal(runtime, agent);
    if (state === "menu") return skip("it is asking a question");
    return isBusy ? waiting("its turn", TURN_CHECK_MS) : ended;
  }
  const round = await roundOf(context);
  if (!round) return activity === "working" ? waiting("its turn", TURN_CHECK_MS) : ended;
  return round.some((id) => lookUp(id))
    ? waiting("this round", ROUND_CHECK_MS)
    : { status: "succeeded", detail: "Its round is over." };
}
