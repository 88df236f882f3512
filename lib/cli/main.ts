import { Command, CommanderError } from "commander";
import { type ErrorBody, errnoOf, isCurfewError, messageOf, toErrorBody } from "@/lib/util/errors";
import { capitalise } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { versionOf } from "@/lib/util/version";
import { addAdoptCommand } from "./commands/adopt";
import { addAgentCommands } from "./commands/agents";
import { addAnswerCommand } from "./commands/answer";
import { addApprovalCommands } from "./commands/approvals";
import { addAttachCommand } from "./commands/attach";
import { addBackupCommands } from "./commands/backup";
import { addConversationCommands } from "./commands/conversation";
import { addDismissCommand } from "./commands/dismiss";
import { addDoctorCommand } from "./commands/doctor";
import { addFleetCommands } from "./commands/fleet";
import { addLogCommands } from "./commands/log";
import { addListCommand } from "./commands/ls";
import { addMcpCommand } from "./commands/mcp";
import { addOperationCommands } from "./commands/operations";
import { addPeopleCommands } from "./commands/people";
import { addPruneCommand } from "./commands/prune";
import { addRescueCommand } from "./commands/rescue";
import { addScheduleCommands } from "./commands/schedules";
import { addServeCommands } from "./commands/serve";
import { addServiceCommands } from "./commands/service";
import { addSpawnCommand } from "./commands/spawn";
import { addSpendCommand } from "./commands/spend";
import { addStandingCommands } from "./commands/standing";
import { addTalkCommands } from "./commands/talk";
import { addTemplatesCommand } from "./commands/templates";
import { addTokenCommands } from "./commands/tokens";
import { addVerbCommands } from "./commands/verbs";
import { addWorkspaceCommands } from "./commands/workspaces";
import { addExamples } from "./examples";
import { type UsageError, withExamples } from "./flags";
import { printJson } from "./output";

const USAGE_STATUS = 2;

/** `curfew users --json add` means what `curfew users add --json` does, and the same for --dry-run. */
function inheritFlags(_: Command, command: Command): void {
  for (const [name, value] of Object.entries(command.parent?.opts() ?? {}))
    if (command.parent?.getOptionValueSource(name) === "cli" && command.getOptionValueSource(name) !== "cli")
      command.setOptionValue(name, value);
}

function buildProgram(packageRoot: string): Command {
  const version = versionOf(packageRoot);
  const program = new Command("curfew")
    .description(
      "Stop AI coding agents: nothing left running, no work lost, nothing else hit, all on record.",
    )
    .version(version)
    .enablePositionalOptions()
    .hook("preAction", inheritFlags)
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  program.commandsGroup("Watch and talk to agents:");
  addAdoptCommand(program);
  addDismissCommand(program);
  addSpawnCommand(program);
  addListCommand(program, packageRoot);
  addAgentCommands(program);
  addAttachCommand(program);
  addConversationCommands(program);
  addAnswerCommand(program);
  addTalkCommands(program);
  addSpendCommand(program);
  program.commandsGroup("Stop them, and bring them back:");
  addVerbCommands(program, packageRoot);
  addFleetCommands(program, packageRoot);
  addScheduleCommands(program);
  addRescueCommand(program);
  addPruneCommand(program);
  addOperationCommands(program);
  program.commandsGroup("Approvals, people and history:");
  addApprovalCommands(program);
  addStandingCommands(program);
  addWorkspaceCommands(program);
  addLogCommands(program);
  addPeopleCommands(program);
  addTokenCommands(program);
  addTemplatesCommand(program);
  program.commandsGroup("Run the server:");
  addServeCommands(program, packageRoot);
  addServiceCommands(program, packageRoot);
  addBackupCommands(program, packageRoot);
  addDoctorCommand(program);
  addMcpCommand(program, version);
  program.helpCommand(true);
  withExamples(
    program,
    "curfew spawn fix-auth -- claude",
    "curfew ls",
    'curfew kill fix-auth --reason "wrong branch"',
    "curfew kill --help",
  );
  addExamples(program);
  return program;
}

function describeFailure(error: unknown): ErrorBody {
  if (isCurfewError(error)) return toErrorBody(error);
  if (error instanceof CommanderError) {
    return {
      code: "INVALID_ARGUMENT",
      message: capitalise(error.message.replace(/^error: /, "")),
      hint: "Add --help to see the usage.",
    };
  }
  return { code: "INTERNAL", message: messageOf(error), hint: "`curfew doctor` may show the cause." };
}

export async function main(args: string[], packageRoot: string): Promise<void> {
  // A reader such as `head` may leave early, and a terminal may close under a running server.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (errnoOf(error) !== "EPIPE" && errnoOf(error) !== "EIO") throw error;
    });
  }
  try {
    await buildProgram(packageRoot).parseAsync(args, { from: "user" });
  } catch (error) {
    if (errnoOf(error) === "EPIPE") return;
    if (error instanceof CommanderError && (error.exitCode === 0 || error.code === "commander.help")) {
      process.exitCode = error.exitCode && USAGE_STATUS;
      return;
    }
    const body = describeFailure(error);
    const ownArgs = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    if (ownArgs.includes("--json")) printJson({ error: body });
    else process.stderr.write(`curfew: ${oneLine(body.message)}\n${oneLine(body.hint)}\n`);
    // A server that failed half-way through its start still has open handles.
    process.exit(error instanceof CommanderError || (error as UsageError).isUsage ? USAGE_STATUS : 1);
  }
}
