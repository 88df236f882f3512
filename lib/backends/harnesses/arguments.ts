import type { Syntax } from "./harness";

const LAUNCHERS = /^(node|nodejs|bun|bunx|npx|python[\d.]*|uvx|env|sh|bash)$/i;

export function baseName(word: string): string {
  return (word.split("/").at(-1) ?? "").replace(/\.(m?js|exe|py)$/, "");
}

/** The index of the real program in a command such as `node /usr/bin/gemini` or `npx -y @openai/codex`. */
export function programIndex(command: string[]): number {
  const index = command.findIndex((word) => !LAUNCHERS.test(baseName(word)) && !/^-|^\w+=/.test(word));
  return isShellLine(command) ? -1 : index;
}

/** Words added to `sh -c LINE` would not reach the program in it. */
export function isShellLine([program = "", option = ""]: string[]): boolean {
  return /^(ba|z|da)?sh$/.test(baseName(program)) && /^-[a-z]*c/.test(option);
}

export function argumentsOf(command: string[]): string[] {
  return command.slice(programIndex(command) + 1);
}

const optionName = (arg: string): string => arg.split("=")[0] ?? "";

export function hasOption(args: string[], ...options: string[]): boolean {
  return args.some((arg) => options.includes(optionName(arg)));
}

/** Each option with its values, and each bare word alone. */
function groupsOf(args: string[], syntax: Syntax): string[][] {
  const groups: string[][] = [];
  const rest = args.includes("--") ? args.slice(0, args.indexOf("--")) : [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const group = [word];
    const takesValues = word.startsWith("-") && !word.includes("=") && !syntax.switches.includes(word);
    let room = takesValues ? (syntax.lists?.includes(word) ? rest.length : 1) : 0;
    while (room-- > 0 && rest[0]?.startsWith("-") === false) group.push(...rest.splice(0, 1));
    groups.push(group);
  }
  return groups;
}

/** The first word that is neither an option nor an option's value. */
export function subcommandOf(args: string[], syntax: Syntax): string {
  return groupsOf(args, syntax).find(([word]) => !word?.startsWith("-"))?.[0] ?? "";
}

/** The same settings, without the first prompt and without any choice of conversation. */
export function settingsOnly(args: string[], syntax: Syntax): string[] {
  const dropped = [...syntax.conversation, ...(syntax.firstLaunch ?? [])];
  const isKept = ([word = ""]: string[]): boolean =>
    word.startsWith("-") ? !dropped.includes(optionName(word)) : syntax.keepsBareWords === true;
  return groupsOf(args, syntax).filter(isKept).flat();
}

/** Adds options at the end, but before a `--`. */
export function withOptions(args: string[], options: string[]): string[] {
  return args.toSpliced(args.includes("--") ? args.indexOf("--") : args.length, 0, ...options);
}

/** The value of the last of these options. */
export function optionValue(args: string[], ...options: string[]): string | undefined {
  const index = args.findLastIndex((arg) => options.includes(optionName(arg)));
  return index === -1 ? undefined : (args[index]?.match(/=(.*)/s)?.[1] ?? args[index + 1]);
}

/** Takes these options out, with their values. */
export function withoutOptions(args: string[], syntax: Syntax, options: string[]): string[] {
  const rest = args.includes("--") ? args.slice(args.indexOf("--")) : [];
  const kept = groupsOf(args, syntax).filter(([word = ""]) => !options.includes(optionName(word)));
  return [...kept.flat(), ...rest];
}
