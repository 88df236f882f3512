import { oneLine } from "@/lib/util/terminal-text";

const TASK_LENGTH = 500;

export const BRIEFING_OPENING = "You are taking over from an earlier session in this directory.";

/** Every message that Curfew itself writes to an agent begins in one of these ways. */
export function isFromCurfew(prompt: string): boolean {
  return prompt.startsWith("This is Curfew") || prompt.startsWith(BRIEFING_OPENING);
}

const REPLY_WORD =
  /^(y|n|yes|yeah|yep|no|ok|okay|sure|good|great|fine|thanks|thank|you|please|go|on|ahead|do|it|that|continue|proceed|carry|keep|going|try|again|retry|lgtm|option|and|\d+)$/;

/** "Yes, go on" is an answer, and leaves the task as it was. */
function isOnlyAnAnswer(prompt: string): boolean {
  return (
    prompt.length < 60 &&
    (prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).every((word) => REPLY_WORD.test(word))
  );
}

/** An agent's task is the last thing that it was asked to do. */
export function taskAfter(task: string | null, prompt: string): string | null {
  if (isFromCurfew(prompt) || (task && isOnlyAnAnswer(prompt))) return task;
  const line = oneLine(prompt.slice(0, 4 * TASK_LENGTH))
    .replace(/\s+/g, " ")
    .trim();
  const cut = line.length > TASK_LENGTH ? `${line.slice(0, TASK_LENGTH - 1)}…` : line;
  // The database holds no NUL or half a surrogate pair.
  return cut.replace(/[\0\p{Cs}]/gu, "") || task;
}
