import { hasOption, isShellLine, settingsOnly, withOptions } from "./arguments";
import type { Harness, LaunchTerms, Site } from "./harness";

export interface Opening {
  /** `first` keeps the command's own prompt; `fresh` and `resume` keep only its settings. */
  mode: "first" | "fresh" | "resume";
  /** The conversation to resume, or the id that a new one is given. */
  conversationId: string | null;
}

/** Whether Curfew can add arguments to this command, and so resume it or give it a handoff folder. */
function takesArguments(harness: Harness, site: Site): boolean {
  return !isShellLine(site.program) && harness.isInteractive(site.args);
}

/** Whether a new conversation can be given an id. A command that chooses one itself is left to do so. */
export function canAssignId(harness: Harness, site: Site, mode: Opening["mode"]): boolean {
  const choosesOwn = mode === "first" && hasOption(site.args, ...(harness.syntax?.conversation ?? []));
  return harness.conversations?.start !== undefined && takesArguments(harness, site) && !choosesOwn;
}

export async function commandFor(
  harness: Harness,
  site: Site,
  { mode, conversationId }: Opening,
  terms: LaunchTerms,
): Promise<string[]> {
  if (!takesArguments(harness, site)) return [...site.program, ...site.args];
  const { syntax, conversations } = harness;
  const args = mode !== "first" && syntax ? settingsOnly(site.args, syntax) : site.args;
  const choose = mode === "resume" ? conversations?.resume : conversations?.start;
  const chosen = (conversationId && choose?.(conversationId)) || [];
  const added = (await harness.launchArguments?.({ ...site, args }, terms)) ?? [];
  return [...site.program, ...withOptions(args, [...chosen, ...added])];
}
