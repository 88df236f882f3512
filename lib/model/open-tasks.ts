// Open tasks are an agent's own text. A step's detail is copied to the log and to webhooks, so it only counts them.
import type { Step } from "@/db/types";
import { listSome, plural } from "@/lib/util/format";

export function countOpenTasks(openTasks: string[]): string | null {
  return openTasks.length > 0 ? `${plural(openTasks.length, "open task")}.` : null;
}

/** For responses only, never for stored text. */
export function listOpenTasks(openTasks: string[]): string | null {
  return openTasks.length > 0 ? `${plural(openTasks.length, "open task")}: ${listSome(openTasks)}.` : null;
}

/** Whoever resolves a block needs to see the tasks, so their count is replaced by the list when the step is shown. */
export function withOpenTasksListed(steps: Step[], openTasks: string[]): Step[] {
  const [counted, listed] = [countOpenTasks(openTasks), listOpenTasks(openTasks)];
  if (!counted || !listed) return steps;
  return steps.map((step) =>
    step.status === "blocked" && step.blockedOn === "work" && step.detail
      ? { ...step, detail: step.detail.replace(counted, () => listed) }
      : step,
  );
}

/** Version 0.1.0 stored the list itself. Its end cannot be found, so the rest of the text is dropped too. */
export function withoutListedTasks(text: string): string {
  return text.replace(/(\d open tasks?): .*/s, "$1.");
}
