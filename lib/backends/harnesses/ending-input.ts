// Which messages and keys would end a program, as far as that can be told before they are sent.
import { ANSWER_KEYS, EDITING_KEYS, isCharacter } from "@/lib/util/keys";
import { lastLines } from "@/lib/util/terminal-text";
import type { Harness } from "./harness";

const COMMON_COMMANDS = ["/exit", "/quit", "/logout"];
/** Agent CLIs and interpreters also exit on these. */
const EXIT_WORD = /^(\.?(exit|quit|logout)(\(\d*\)| \d+)?;?|:w?q!?|\\q)$/i;

const BOTTOM_LINES = 20;
const SELECTOR = /^[❯›●>▶➜] ?/;
const EXIT_CHOICE = /^(?:(\d)[.)] )?(?:no,? )?(?:and )?(?:exit|quit)(?: [a-z][a-z ]*)?$/i;
const EXIT_QUESTION = /\b(exit|quit)\b.*(\?|y\/n|yes\/no)/i;
const ESCAPE_EXITS = /\besc(ape)? (to )?(exit|quit)/i;

function commandsOf({ exitCommands = [] }: Harness): string[] {
  return [...COMMON_COMMANDS, ...exitCommands].map((command) => command.toLowerCase());
}

export function isEndingText(harness: Harness, text: string): boolean {
  // For most programs, Curfew types any run of white space as one space.
  const line = text.trim().replace(/\s+/g, " ").toLowerCase();
  const [word = ""] = line.split(" ");
  // Enter autocompletes a partly typed slash command.
  const isPrefixOf = (command: string): boolean => line.startsWith("/") && command.startsWith(line);
  // After "!" an agent CLI runs the rest in a shell, without asking.
  const isShellCommand = harness.prompt !== undefined && line.startsWith("!");
  return (
    EXIT_WORD.test(line) ||
    isShellCommand ||
    commandsOf(harness).some((command) => command === word || command === line || isPrefixOf(command))
  );
}

/** A CLI also suggests a command for its aliases and misspellings, and Enter may take the suggestion. */
export function suggestsEnding(harness: Harness, screen: string, input: string): boolean {
  if (!/^\/\S*$/.test(input.trim())) return false;
  const suggested = lastLines(screen, BOTTOM_LINES).map(
    (line) => line.replace(SELECTOR, "").match(/^(\/\S+) +\S/)?.[1],
  );
  return commandsOf(harness).some((command) => suggested.includes(command));
}

function isEndingAnswer(screen: string, key: string): boolean {
  const foot = lastLines(screen, BOTTOM_LINES);
  if (key === "Escape" && foot.some((line) => ESCAPE_EXITS.test(line))) return true;
  if (EXIT_QUESTION.test(foot.at(-1) ?? "") && (key === "y" || key === "Enter")) return true;
  return foot.some((line) => {
    const choice = line.replace(SELECTOR, "").match(EXIT_CHOICE);
    // In a menu that offers to exit, declining also exits.
    return choice && (["Escape", "n", choice[1]].includes(key) || (key === "Enter" && SELECTOR.test(line)));
  });
}

export function isEndingKey(
  harness: Harness,
  { screen, input, hasMenu }: { screen: string; input: string; hasMenu: boolean },
  key: string,
): boolean {
  const isAnswerKey = (ANSWER_KEYS as readonly string[]).includes(key);
  // What a control key or a function key does is up to the program: it may exit, or open an editor or a shell.
  if (!isAnswerKey && !isCharacter(key) && !EDITING_KEYS.includes(key)) return true;
  if (hasMenu) return isEndingAnswer(screen, key.trim() ? key.replace(/^[YN]$/, key.toLowerCase()) : "Enter");
  // It switches an agent CLI's box to shell commands, and the box can then no longer be read.
  if (key === "!" && harness.prompt) return true;
  const typed = harness.prompt ? input : input.replace(/^.*[>❯›»$#%] /, "");
  return key === "Enter" && (isEndingText(harness, typed) || suggestsEnding(harness, screen, typed));
}
