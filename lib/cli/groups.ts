import type { Command } from "commander";
import { type CommonFlags, refuseDryRun, withCommonFlags } from "./flags";

/** A command that lists things, by itself or as `list`. */
export function addGroup(
  program: Command,
  name: string,
  description: string,
  list: (flags: CommonFlags) => Promise<void>,
): Command {
  const group = withCommonFlags(program.command(name))
    .description(description)
    .enablePositionalOptions()
    .action(list);
  withCommonFlags(group.command("list")).alias("ls").description(`list ${name}`).action(list);
  return group;
}

/** A command in a group that takes a reason, and has no dry run. */
export function addChange(group: Command, usage: string, description: string): Command {
  return refuseDryRun(withCommonFlags(group.command(usage), "reason").description(description));
}
