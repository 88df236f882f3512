// Open tasks are an agent's own text. A step's detail is copied to the log and to webhooks, so it only counts them.
import type { Step } from "@/db/types";
import { listSome, plural } from "@/lib/util/format";

export function countOpenTasks(openTasks: string[]): string | null {
  return openTasks.length > 0 ? `${plural(openTasks.length, "open task")}.` : null;
}

/** For an answer that is not stored. */
export function listOpenTasks(openTasks: string[]): string | null {
  return openTasks.length > 0 ? `${plural(openTasks.length, "open task")}: ${listSome(openTasks)}.` : null;
}

/** Whoever settles a block must see what it is about, so the tasks are put in as the step is shown. */
export function withOpenTasksListed(steps: Step[], openTasks: string[]): Step[] {
  const [counted, listed] = [countOpenTasks(openTasks), listOpenTasks(openTasks)];
  if (!counted || !listed) return steps;
  return steps.map((step) =>
    step.status === "blocked" && step.blockedOn === "work" && step.detail
      ? { ...step, detail: step.detail.replace(counted, () => listed) }
      : step,
  );
}

/** Version 0.1.0 stored the list. Where it ends cannot be told, so the rest of the text goes with it. */
export function withoutListedTasks(text: string): string {
  return text.replace(/(\d open tasks?): .*/s, "$1.");
}
