import { CurfewError } from "@/lib/errors";
import { aider } from "./aider";
import { claude } from "./claude";
import { codex } from "./codex";
import { gemini } from "./gemini";
import { generic } from "./generic";
import type { Harness } from "./harness";
import { opencode } from "./opencode";

export const HARNESSES: Harness[] = [claude, codex, gemini, opencode, aider, generic];

const LAUNCHERS = /^(node|nodejs|bun|bunx|npx|python[\d.]*|uvx|env|sh|bash)$/;

function baseName(word: string): string {
  return (word.split("/").at(-1) ?? "").replace(/\.(m?js|exe|py)$/, "");
}

/** Where the program proper stands in a command such as `node /usr/bin/gemini` or `npx -y @openai/codex`. */
function programIndex(command: string[]): number {
  return command.findIndex((word) => !LAUNCHERS.test(baseName(word)) && !/^-|^\w+=/.test(word));
}

export function argumentsOf(command: string[]): string[] {
  return command.slice(programIndex(command) + 1);
}

export function recogniseHarness(command: string[]): Harness | undefined {
  const word = (command[programIndex(command)] ?? "").replace(/(?<=.)@[^/]*$/, "");
  const isNamed = (program: string): boolean =>
    word === program || baseName(word) === program || word.includes(`/node_modules/${program}/`);
  return HARNESSES.find((harness) => harness.programs.some(isNamed));
}

export function harnessNamed(name: string): Harness {
  const harness = HARNESSES.find((candidate) => candidate.name === name);
  if (harness) return harness;
  const names = HARNESSES.map((candidate) => candidate.name).join(", ");
  throw new CurfewError("INVALID_ARGUMENT", `There is no harness named "${name}".`, `Use one of: ${names}.`);
}
