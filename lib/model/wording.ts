import type { Approval, Blocker, Receipt, Step, Verb } from "@/db/types";
import { capitalise } from "@/lib/util/format";
import { shellJoin } from "@/lib/util/shell";

// Shared by the screens and the CLI, so that both use the same words.

export const VERB_WORDS: Record<Verb, { label: string; doing: string; done: string }> = {
  kill: { label: "Kill", doing: "Stopping", done: "Killed" },
  "force-kill": { label: "Force kill", doing: "Killing", done: "Force killed" },
  hibernate: { label: "Hibernate", doing: "Hibernating", done: "Hibernated" },
  wake: { label: "Wake", doing: "Waking", done: "Woken" },
  pause: { label: "Pause", doing: "Pausing", done: "Paused" },
  unpause: { label: "Unpause", doing: "Unpausing", done: "Unpaused" },
  interrupt: { label: "Interrupt", doing: "Interrupting", done: "Interrupted" },
};

export const CONTAINERS_UNCHECKED =
  "A container engine is not answering, so the containers that this stops cannot be shown.";

export const UNDO_VERBS: Partial<Record<Verb, "wake" | "unpause">> = { hibernate: "wake", pause: "unpause" };

export const CONTINUE_WORDS: Record<Blocker, string> = {
  work: "Continue with a rescue snapshot",
  children: "Continue",
  answer: "Continue without its answer",
  readiness: "Continue without waiting",
  backend: "Give up on it, unverified",
  loss: "Accept the loss and continue",
  turn: "Stop it now",
};

const STEP_LABELS: Record<string, string> = {
  "clean-up": "Clean up and verify",
  "update-registry": "Update the registry",
  "check-way-back": "Check the way back",
  "copy-work": "Copy the work out",
  "await-turn": "Let the turn end",
  offline: "Done offline",
  "end-turn": "End the turn",
  "set-gate": "Mark as paused",
  "clear-gate": "Mark as unpaused",
};

export function stepLabel({ name }: Pick<Step, "name">): string {
  return STEP_LABELS[name] ?? capitalise(name.replaceAll("-", " "));
}

export function describeApproval(approval: Approval | null): string | null {
  if (!approval) return null;
  const { kind, by, reviewers = [by] } = approval;
  return {
    confirmation: `${by.name} (sole operator)`,
    "not-needed": "Not needed",
    standing: "Standing approval",
    review: reviewers.map(({ name }) => name).join(", "),
    override: `${by.name} (override)`,
  }[kind];
}

/** Puts a rescue snapshot on a branch of its own. It changes neither the working tree nor HEAD. */
export function recoveryCommand({
  repository,
  rescueRef,
}: Pick<Receipt, "repository" | "rescueRef">): string | null {
  if (!repository || !rescueRef) return null;
  return shellJoin(["git", "-C", repository, "branch", `rescue-${rescueRef.slice(-8)}`, rescueRef]);
}

export const GIVEN_UP =
  "It was given up on while its backend could not be reached, so it may still be running.";

export const OFFLINE_HINT =
  "To stop agents meanwhile, add --offline to `curfew pause-all` or `curfew kill --force` on the server's machine.";
