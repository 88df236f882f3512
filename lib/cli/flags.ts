import fs from "node:fs";
import path from "node:path";
import { type Command, Option } from "commander";
import type { Kind } from "@/db/types";
import { CurfewError } from "@/lib/util/errors";

export interface CommonFlags {
  json?: boolean;
  workspace?: string;
  service?: boolean;
  reason?: string;
  yes?: boolean;
  wait: boolean;
  dryRun?: boolean;
  offline?: boolean;
}

const COMMON = {
  json: ["--json", "print what the REST API answers"],
  workspace: ["-w, --workspace <name>", "workspace (default: the nearest curfew.yaml's)"],
  service: ["--service", "service agents, not developer agents"],
  reason: ["-r, --reason <text>", "why, for the lifecycle log"],
  yes: ["-y, --yes", "do not ask for confirmation"],
  wait: ["--no-wait", "return once the operation is recorded"],
  dryRun: ["--dry-run", "show what would happen, and change nothing"],
} as const;

/** Every command accepts all the common flags, so a script can always pass them. Help shows those that apply. */
export function withCommonFlags(command: Command, ...shown: (keyof typeof COMMON)[]): Command {
  for (const [name, [flags, description]] of Object.entries(COMMON)) {
    const applies = name === "json" || shown.some((key) => key === name);
    command.addOption(new Option(flags, description).hideHelp(!applies));
  }
  return command;
}

/** For a list that covers all workspaces unless --workspace is given, whatever curfew.yaml says. */
export function withWorkspaceFilter(command: Command): Command {
  const option = command.options.find(({ long }) => long === "--workspace");
  if (option) option.hideHelp(false).description = "only this workspace's";
  return command;
}

/** `conflicts` names the flags that need the server. */
export function offlineOption(...conflicts: string[]): Option {
  return new Option("--offline", "without the server, on this machine's agents").conflicts(conflicts);
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    "after",
    `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  ${line}`).join("\n")}`,
  );
}

/** For a command that has no preview, and must not act when it is asked for one. */
export function refuseDryRun(command: Command): Command {
  return command.hook("preAction", () => {
    if (command.opts().dryRun)
      throw new UsageError("This command has no dry run.", "Leave out --dry-run. Nothing was changed.");
  });
}

/** A wrong use of the command line, as opposed to a call that the server refused. */
export class UsageError extends CurfewError {
  /** A part that is loaded later has its own copy of this class, so `instanceof` would miss its errors. */
  readonly isUsage = true;

  constructor(message: string, hint: string) {
    super("INVALID_ARGUMENT", message, hint);
  }
}

function nearestProjectFile(directory: string): string | null {
  const file = path.join(directory, "curfew.yaml");
  if (fs.existsSync(file)) return file;
  return path.dirname(directory) === directory ? null : nearestProjectFile(path.dirname(directory));
}

export async function scopeOf(flags: CommonFlags): Promise<{ workspace?: string; kind?: Kind }> {
  const kind = flags.service ? "service" : undefined;
  // An agent's workspace comes with its token.
  const file =
    flags.workspace === undefined && !process.env.CURFEW_AGENT_ID && nearestProjectFile(process.cwd());
  if (!file) return { workspace: flags.workspace, kind };
  const { loadProjectFile } = await import("@/lib/config/project");
  return { workspace: loadProjectFile(file).workspace, kind };
}

export function callerEnvironment(): Record<string, string> {
  const variables = Object.entries(process.env as Record<string, string>);
  return Object.fromEntries(variables.filter(([name]) => !name.startsWith("CURFEW_")));
}
