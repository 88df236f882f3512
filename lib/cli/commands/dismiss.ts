import type { Command } from "commander";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, scopeOf, UsageError, withCommonFlags } from "../flags";
import { answer, bold, print } from "../output";

async function dismiss(targets: string[], flags: CommonFlags & { interrupted?: boolean }): Promise<void> {
  const { interrupted, reason, dryRun } = flags;
  if (targets.length > 0 === Boolean(interrupted))
    throw new UsageError("Give either agents or --interrupted.", "`curfew ls` lists them.");
  const page = await new Client().call("POST /dismissals", {
    targets,
    interrupted,
    reason,
    dryRun,
    ...(await scopeOf(flags)),
  });
  await answer(flags, page, ({ agents }) => {
    if (agents.length === 0) print("No agent is interrupted.");
    for (const { name, dismissed } of agents)
      print(
        `${bold(oneLine(name))} ${dryRun ? "can be taken" : "is"} off the fleet.${dismissed ? " It still runs." : ""}`,
      );
  });
}

export function addDismissCommand(program: Command): void {
  withCommonFlags(program.command("dismiss [targets...]"), "workspace", "service", "reason", "dryRun")
    .description("take adopted or interrupted agents off the fleet, without stopping them")
    .option("--interrupted", "every agent that was interrupted")
    .action(dismiss);
}
