import { toStorable } from "@/lib/util/storable";
import { oneLine } from "@/lib/util/terminal-text";

const TASK_LENGTH = 500;

export const BRIEFING_OPENING = "You are taking over from an earlier session in this directory.";

/** Every message that Curfew itself writes to an agent begins in one of these ways. */
export function isFromCurfew(prompt: string): boolean {
  return prompt.startsWith("This is Curfew") || prompt.startsWith(BRIEFING_OPENING);
}

const REPLY_WORD =
  /^([a-e]|y|n|yes|yeah|yep|no|ok|okay|sure|good|great|fine|thanks|thank|you|please|go|on|ahead|do|it|that|continue|proceed|carry|keep|going|try|again|retry|lgtm|option|and|all|\d+)$/;

/** The same in Chinese and Japanese, which put no spaces between words. */
const UNSPACED_REPLY = /^(好的?|是的?|可以|继续|开始|全部|执行|はい|続けて|実施して)+$/;

/** What Codex sends when a plan is approved. */
const PLAN_APPROVAL = "Implement the plan.";

/** A built-in command is recorded as plain text if it was typed in the middle of a turn, or after a space. */
const BUILT_IN_COMMAND = /^\/(clear|compact|context|cost|status|usage)$/;

/** "Yes, go on" is an answer, and leaves the task as it was. */
function isOnlyAnAnswer(prompt: string): boolean {
  if (prompt === PLAN_APPROVAL) return true;
  return (
    prompt.length < 60 &&
    (prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).every(
      (word) => REPLY_WORD.test(word) || UNSPACED_REPLY.test(word),
    )
  );
}

/** An agent's task is the last thing that it was asked to do. */
export function taskAfter(task: string | null, prompt: string): string | null {
  if (isFromCurfew(prompt) || BUILT_IN_COMMAND.test(prompt) || (task && isOnlyAnAnswer(prompt))) return task;
  const line = oneLine(prompt.slice(0, 4 * TASK_LENGTH))
    .replace(/\s+/g, " ")
    .trim();
  const cut = line.length > TASK_LENGTH ? `${line.slice(0, TASK_LENGTH - 1)}…` : line;
  // The database holds no NUL or half a surrogate pair.
  return toStorable(cut, "") || task;
}

export function shortTask(task: string, length = 120): string {
  const characters = [...task];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : task;
}
