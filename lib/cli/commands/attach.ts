import { spawnSync } from "node:child_process";
import type { Command } from "commander";
import { CurfewError } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import { Client } from "../client";
import { findAgent } from "../find-agent";
import { type CommonFlags, UsageError, withCommonFlags } from "../flags";
import { print, printJson } from "../output";
import { hasTerminal } from "../prompt";

async function attach(target: string, flags: CommonFlags): Promise<void> {
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  const { attachCommand } = await client.call("GET /agents/:id/screen", { id: agent.id });
  if (!attachCommand) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is ${agent.phase} on ${agent.backend}, with no terminal that Curfew can attach.`,
      "Its page in the dashboard has its last screen.",
    );
  }
  if (flags.json || flags.dryRun)
    return flags.json ? printJson({ attachCommand }) : print(shellJoin(attachCommand));
  if (!client.isLocal) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is on another machine.`,
      `Run this there: ${shellJoin(attachCommand)}`,
    );
  }
  if (!hasTerminal())
    throw new UsageError("Attaching needs a terminal.", "Run it in one, or see the command with --dry-run.");
  const { attachmentFor } = await import("@/lib/backends/drivers/tmux/attach");
  const { command, wayOut } = await attachmentFor(attachCommand, process.env.TMUX);
  if (wayOut) print(wayOut);
  const [program = "", ...args] = command;
  // tmux refuses to attach from inside another session unless TMUX is unset.
  const { status, error } = spawnSync(program, args, {
    stdio: "inherit",
    env: command.includes("switch-client") ? process.env : { ...process.env, TMUX: undefined },
  });
  if (error) throw new CurfewError("UNAVAILABLE", `${program} could not be run.`, "Put it on your PATH.");
  process.exitCode = status ?? 0;
}

export function addAttachCommand(program: Command): void {
  withCommonFlags(program.command("attach <agent>"), "workspace", "service")
    .description("watch an agent's terminal, or follow its output")
    .action(attach);
}
