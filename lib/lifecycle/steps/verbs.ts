import type { AgentRow, OperationRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { proofOf } from "@/lib/backends/drivers/containment";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { bringsBack } from "@/lib/model/phases";
import { currentStep, currentStepIndex } from "@/lib/model/progress";
import { sumBy, unique } from "@/lib/util/collections";
import { formatBytes, plural, processCount } from "@/lib/util/format";
import { awaitTurn } from "./await-turn";
import { childrenFirst } from "./children-first";
import { cleanUp } from "./clean-up";
import { saveState, warn } from "./converse";
import { copyWork } from "./copy-work";
import { endTurn } from "./end-turn";
import { orEscalate } from "./escalate";
import { freeze, resume } from "./freeze";
import { checkWayBack, launch } from "./launch";
import { log, logWithTree } from "./log";
import { failIfItDied, recordingOwnExit, unlessItDied } from "./own-exit";
import { markHibernated, markStopped, markTerminated, markUnpaused, markWoken } from "./registry";
import type { StepContext, StepFunction, StepResult } from "./step";
import { terminateByForce, terminateGracefully } from "./terminate";
import { verifyRunning } from "./verify-running";
import { verifyWork } from "./verify-work";
import { hasStateToSave } from "./write-handoff";

type Plan = Record<string, StepFunction>;

// Approval, and a pause's gate, are settled when the operation is stored; these are the steps that follow.
const PLANS: Record<Verb | "pause-by-stop", Plan> = {
  kill: {
    "verify-work": childrenFirst(orEscalate(verifyWork)),
    "save-state": orEscalate(saveState),
    warn: orEscalate(warn),
    terminate: terminateGracefully,
    "update-registry": markTerminated,
    "clean-up": cleanUp,
    log: logWithTree,
  },
  "force-kill": {
    terminate: terminateByForce,
    "update-registry": markTerminated,
    "clean-up": cleanUp,
    log: logWithTree,
  },
  hibernate: {
    "check-way-back": childrenFirst(checkWayBack),
    "save-state": unlessItDied(saveState),
    terminate: recordingOwnExit(terminateGracefully),
    "update-registry": markHibernated,
    "clean-up": cleanUp,
    log: failIfItDied(logWithTree),
  },
  wake: { launch, "verify-running": verifyRunning, "update-registry": markWoken, log },
  pause: { freeze, log },
  "pause-by-stop": {
    "check-way-back": checkWayBack,
    terminate: recordingOwnExit(terminateGracefully),
    "update-registry": markStopped,
    "clean-up": cleanUp,
    log,
  },
  unpause: { resume, "verify-running": verifyRunning, "clear-gate": markUnpaused, log },
  interrupt: { "end-turn": endTurn, log },
};

function planOf(verb: Verb, { stop, copiesFirst, afterTurn }: OperationOptions): Plan {
  const plan = {
    ...(afterTurn && { "await-turn": unlessItDied(awaitTurn) }),
    ...PLANS[verb === "pause" && stop ? "pause-by-stop" : verb],
  };
  if (!copiesFirst) return plan;
  const steps = Object.entries(plan);
  return Object.fromEntries(
    steps.toSpliced(
      steps.findIndex(([name]) => name === "terminate"),
      0,
      ["copy-work", copyWork],
    ),
  );
}

export function stepNamesOf(verb: Verb, options: OperationOptions): string[] {
  return Object.keys(planOf(verb, options));
}

export function stepOf({ verb, options, steps }: OperationRow): StepFunction {
  const name = steps[currentStepIndex(steps)]?.name ?? "";
  const unknownStep: StepFunction = async () => ({
    status: "failed",
    detail: `This version of Curfew has no step "${name}". Ask for the ${verb} again.`,
  });
  return planOf(verb, options)[name] ?? unknownStep;
}

/** These call no driver, and need nothing that the step before them commits. */
const FOLLOWERS: StepFunction[] = [markTerminated, log, logWithTree];

/** Whether its current step can be committed together with the one before. */
export function followsAtOnce(context: StepContext, before: StepResult): boolean {
  const { runtime, operation, agent } = context;
  if (FOLLOWERS.includes(stepOf(operation))) return true;
  // A plain program is neither asked nor warned, so these two only say so.
  const isTalk = ["save-state", "warn"].includes(currentStep(operation.steps)?.name ?? "");
  const isPlain = whyCannotBeAsked(runtime, agent) !== null && !hasStateToSave(context);
  return operation.verb === "kill" && isTalk && isPlain && !before.commit;
}

/** The outcome of a successful operation in a sentence or two. */
export function summarise(
  { verb, options, receipt, steps, createdAt }: OperationRow,
  agent: AgentRow,
): string {
  if (verb === "interrupt") return steps.find(({ name }) => name === "end-turn")?.detail ?? "";
  const { processes } = receipt;
  const count = processCount(processes.length);
  const how = steps.find(({ name }) => name === "launch" || name === "resume")?.detail;
  if (bringsBack(verb))
    return processes.length > 0
      ? `Running again, with ${count}. ${how}`
      : verb === "wake" || agent.runStartedAt >= createdAt
        ? `Running again. ${how}`
        : "It is no longer paused.";
  if (verb === "pause" && !options.stop)
    return processes.length > 0 ? `Froze ${count}.` : "It was not running, so it was only marked as paused.";

  const hadEnded = steps.some(({ name, status }) => name === "update-registry" && status === "skipped");
  const before = hadEnded
    ? `It had already ${agent.phase === "terminated" ? "been killed" : agent.phase === "paused" ? "been stopped" : agent.phase}. `
    : "";
  const below = receipt.descendants?.filter(({ status }) => status === "succeeded") ?? [];
  const tree =
    below.length > 0
      ? `Below it, ${plural(below.length, "agent")} with ${processCount(sumBy(below, (descendant) => descendant.processCount))} ended too. `
      : "";
  const proof = proofOf(receipt.containment);
  const beside = receipt.containers.length > 0 && !proof?.isAgentInContainers;
  const containers = beside ? `Stopped ${plural(receipt.containers.length, "container")}. ` : "";
  if (proof?.isReportOnly && !hadEnded)
    return `${steps.find(({ name }) => name === "terminate")?.detail} ${tree}`.trim();
  if (receipt.containersUnchecked)
    return `${before}Ended ${count}. ${tree}Its containers could not be checked, and may still run.`;
  if (processes.length === 0)
    return `${before}${containers}${tree}Nothing ${containers ? "else " : tree ? "of its own " : ""}was running.`;
  const ports = unique(processes.flatMap((process) => process.ports ?? []));
  const freed = [
    formatBytes(sumBy(processes, ({ memoryBytes }) => memoryBytes)),
    ...ports.map((port) => `port ${port}`),
  ];
  const after =
    verb === "pause"
      ? "Unpause starts it again."
      : options.waived?.includes("children")
        ? "Its children were left."
        : `Nothing ${receipt.usedSharedServer ? "of its own " : ""}is left running.`;
  return `${before}Ended ${count} and freed ${freed.join(", ")}. ${containers}${tree}${after}`;
}
