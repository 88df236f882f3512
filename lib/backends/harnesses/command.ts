import fs from "node:fs";
import path from "node:path";
import { baseName, hasOption, isShellLine, settingsOnly, withOptions, withoutOptions } from "./arguments";
import { isCliCommand } from "./cli-command";
import type { Conversation, Harness, LaunchContext, Permissions, Site } from "./harness";
import { askProgram } from "./program";

interface Opening {
  /** `first` keeps the command's own prompt; `fresh` and `resume` keep only its settings. */
  mode: "first" | "fresh" | "resume";
  /** The conversation to resume, or the id that a new one is given. */
  conversation: Conversation | null;
  /** Where an earlier run worked, if its command alone would not start it there. */
  directory: string | null;
  /** The permissions that an earlier run last had. */
  permissions: Permissions | null;
  /** The command was found running, and was not given to Curfew. */
  isAdoptedCommand: boolean;
}

/**
 * Whether arguments added to this command reach the CLI. A script is known to pass them on only if
 * a person said so, by naming its harness when they spawned it.
 */
export function passesArguments(harness: Harness, command: string[], isAdoptedCommand: boolean): boolean {
  return isCliCommand(harness, command) || !(isAdoptedCommand || isShellLine(command));
}

function takesArguments(harness: Harness, site: Site, isAdoptedCommand: boolean): boolean {
  return passesArguments(harness, site.program, isAdoptedCommand) && harness.isInteractive(site.args);
}

/** Whether a new conversation can be given an id. A command that chooses one itself is left to do so. */
export function canAssignId(
  harness: Harness,
  site: Site,
  mode: Opening["mode"],
  isAdoptedCommand: boolean,
): boolean {
  const choosesOwn = mode === "first" && hasOption(site.args, ...(harness.syntax?.conversation ?? []));
  return (
    harness.conversations?.start !== undefined &&
    takesArguments(harness, site, isAdoptedCommand) &&
    !choosesOwn
  );
}

/** Makes relative paths absolute, for a command that is started in another directory. */
function withAbsolutePaths({ program, args, directory }: Site): Pick<Site, "program" | "args"> {
  const resolve = (word: string): string => path.resolve(directory, word);
  const isRelativeProgram = (word: string): boolean => /^[^-@/=][^=]*\//.test(word);
  const isRelativeFile = (word: string): boolean =>
    /^\.\.?(\/|$)/.test(word) || (/^[\w.][^\s:]*\.\w+$/.test(word) && fs.existsSync(resolve(word)));
  return {
    program: program.map((word) => (isRelativeProgram(word) ? resolve(word) : word)),
    args: args.map((word) => (isRelativeFile(word) ? resolve(word) : word)),
  };
}

/** Starts it in the directory that it last worked in, without making another work tree. */
function returnedTo(
  { place, syntax }: Harness,
  site: Site,
  { mode, conversation, directory }: Opening,
): Site {
  if (!place || !syntax || !directory) return site;
  const plain = { ...site, args: withoutOptions(site.args, syntax, place.options) };
  const entry = place.enter?.(plain, directory, mode === "resume" ? conversation : null) ?? { directory };
  const entered = { ...plain, ...entry, directory: site.directory };
  return entry.directory === site.directory
    ? entered
    : { ...entered, ...withAbsolutePaths(entered), directory: entry.directory };
}

/** Unless a shell's prompt started it, `timeout` moves its command to the background, where it cannot use the terminal. */
async function inForeground(site: Site, { isLocal }: LaunchContext): Promise<string[]> {
  const { program } = site;
  const end = program.findIndex((word) => /^g?timeout$/.test(baseName(word))) + 1;
  if (end === 0 || !isLocal || program.includes("--foreground")) return program;
  const help = await askProgram({ ...site, program: program.slice(end - 1, end) }, ["--help"]);
  return help?.includes("--foreground") ? program.toSpliced(end, 0, "--foreground") : program;
}

/** What to run, and where. */
export async function commandFor(
  harness: Harness,
  launched: Site,
  opening: Opening,
  terms: LaunchContext,
): Promise<{ command: string[]; directory: string }> {
  if (!takesArguments(harness, launched, opening.isAdoptedCommand))
    return { command: [...launched.program, ...launched.args], directory: launched.directory };
  const { syntax, conversations } = harness;
  const { mode, conversation, permissions } = opening;
  // A script's own options cannot be taken out, and a CLI may refuse a second set.
  const isOwnCommand = isCliCommand(harness, launched.program);
  const settings = mode !== "first" && syntax ? settingsOnly(launched.args, syntax) : launched.args;
  const site = isOwnCommand ? returnedTo(harness, { ...launched, args: settings }, opening) : launched;
  const args =
    (isOwnCommand && permissions && harness.permissions?.apply(site.args, permissions, terms)) || site.args;
  const choose = mode === "resume" ? conversations?.resume : conversations?.start;
  const chosen = (conversation && choose?.(conversation.id)) || [];
  const added = (await harness.launchArguments?.({ ...site, args }, terms)) ?? [];
  return {
    command: [...(await inForeground(site, terms)), ...withOptions(args, [...chosen, ...added])],
    directory: site.directory,
  };
}
