import path from "node:path";
import type { Command } from "commander";
import { oneLine } from "@/lib/util/terminal-text";
import { BUDGET_EXAMPLES, checkedBudget, printBudgetWarning } from "../budget";
import { Client } from "../client";
import { type CommonFlags, callerEnvironment, scopeOf, UsageError, withCommonFlags } from "../flags";
import { answer, bold, print } from "../output";

interface SpawnFlags extends CommonFlags {
  backend?: string;
  machine?: string;
  cwd?: string;
  harness?: string;
  image?: string;
  parent?: string;
  issue?: string;
  protected?: boolean;
  template?: string;
  prompt?: string;
  budget?: string;
  env?: string[];
}

function parseVariable(entry: string): [string, string] {
  const [, name = "", given] = entry.match(/^([^=]*)(?:=(.*))?$/s) ?? [];
  const value = given ?? process.env[name];
  if (name && value !== undefined) return [name, value];
  throw new UsageError(`--env ${entry} names no variable that is set here.`, "Write --env NAME=VALUE.");
}

async function spawn(name: string, command: string[], flags: SpawnFlags): Promise<void> {
  const { backend, machine, harness, image, parent, issue, template, prompt, reason, dryRun } = flags;
  if (command.length > 0 === (template !== undefined)) {
    throw new UsageError(
      "Give either a command or --template.",
      "For example: curfew spawn fix-auth -- claude",
    );
  }
  const spawned = await new Client().call("POST /agents", {
    ...{ name, command, backend, machine, harness, image, parent, issue, template, prompt, reason, dryRun },
    ...(await scopeOf(flags)),
    protected: flags.protected,
    budget: flags.budget === undefined ? undefined : checkedBudget(flags.budget),
    cwd: flags.cwd === undefined || flags.cwd.startsWith("~") ? flags.cwd : path.resolve(flags.cwd),
    callerCwd: process.cwd(),
    callerEnv: callerEnvironment(),
    env: Object.fromEntries((flags.env ?? []).map(parseVariable)),
  });
  await answer(flags, spawned, ({ agent }) => {
    print(
      agent
        ? `Spawned ${bold(agent.name)} (${agent.id}) on ${agent.backend}, in ${oneLine(agent.directory)}.`
        : `${name} can be spawned.`,
    );
    if (agent) printBudgetWarning(agent);
  });
}

export function addSpawnCommand(program: Command): void {
  withCommonFlags(program.command("spawn <name> [command...]"), "workspace", "service", "reason", "dryRun")
    .description("start an agent")
    .usage("[options] <name> -- <command...>")
    .option("--backend <name>", "tmux (the default), process, docker, or one from config.yaml")
    .option("--machine <name>", "with several replicas: whose local backend (default: the one that answers)")
    .option("--cwd <directory>", "where it works (default: here)")
    .option("--harness <name>", "which agent CLI it is (default: recognised from the command)")
    .option("--image <image>", "for a backend that runs images")
    .option("--parent <agent>", "the agent that it belongs under")
    .option("--issue <id>", "the ticket that it works on")
    .option("--protected", "spare it when a verb on its parent would reach it")
    .option("--env <NAME[=VALUE]>", "set a variable; repeatable", (entry: string, earlier: string[] = []) => [
      ...earlier,
      entry,
    ])
    .option("--prompt <text>", "its first message, typed once it is ready")
    .option("--budget <budget>", `freeze it at this limit, with the agents below it: ${BUDGET_EXAMPLES}`)
    .option("--template <name>", "start from a template instead of a command")
    .addHelpText("after", "\nExample:\n  curfew spawn fix-auth --issue AUTH-212 -- claude --model opus")
    .action(spawn);
}
