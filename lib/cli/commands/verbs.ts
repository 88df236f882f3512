import { type Command, Option } from "commander";
import { HANDOFF_AUTHORS, type HandoffAuthor, type Verb } from "@/db/types";
import type { InputOf } from "@/lib/api/calls";
import { issuesAmong } from "@/lib/model/issues";
import { bringsBack } from "@/lib/model/phases";
import type { Impact } from "@/lib/model/shapes/impact";
import { COMING_TIME_HINT, parseComingTime } from "@/lib/util/time";
import { Client } from "../client";
import { asPreview, confirmImpact, type Preview, printPreview } from "../confirm";
import { printSpared } from "../describe-impact";
import { type CommonFlags, offlineOption, scopeOf, UsageError, withCommonFlags } from "../flags";
import { followBatch } from "../follow";
import { print } from "../output";

interface VerbFlags extends CommonFlags {
  force?: boolean;
  allowDirty?: boolean;
  escalate?: boolean;
  fresh?: boolean;
  conversation?: string;
  stop?: boolean;
  acceptLoss?: boolean;
  withStacks?: boolean;
  interrupted?: boolean;
  handoff?: HandoffAuthor;
  afterTurn?: boolean;
  continue?: boolean;
  untilReset?: boolean;
  at?: string;
  in?: string;
}

const WITH_STACKS = [
  "--with-stacks",
  "also stop the Compose stacks that only came from its directory",
] as const;

function endsProcesses({ verb, agents }: Impact): boolean {
  return verb !== "pause" || agents.some(({ pauseBy, refusal }) => pauseBy === "stop" && !refusal);
}

/** Read here, so that 19:00 is the caller's and not the server's. */
function startOf({ at }: VerbFlags): string | undefined {
  const start = at === undefined ? undefined : parseComingTime(at);
  if (start === null) throw new UsageError(`"${at}" is not a time that Curfew can read.`, COMING_TIME_HINT);
  return start?.toISOString();
}

function forLater(command: Command): Command {
  return command
    .addOption(new Option("--in <duration>", "start after this long, such as 30m").conflicts("at"))
    .option("--at <time>", 'start at this time, such as 19:00 or "tomorrow 08:00"');
}

function withStopOptions(command: Command, byDefault: HandoffAuthor): Command {
  return forLater(command)
    .option("--after-turn", "wait for the end of the turn, or of a loop's round")
    .addOption(
      new Option(
        "--handoff <from>",
        `ask the agent, or write it from the transcript (default: ${byDefault})`,
      ).choices(HANDOFF_AUTHORS),
    );
}

async function runVerb(verb: Verb, targets: string[], flags: VerbFlags): Promise<void> {
  const client = new Client();
  const { allowDirty, stop, escalate, fresh, conversation, acceptLoss } = flags;
  const options: InputOf<"POST /operations">["options"] = {
    allowDirty,
    stop,
    escalate,
    fresh,
    conversation,
    acceptLoss,
    handoff: flags.handoff,
    afterTurn: flags.afterTurn,
    continue: flags.continue,
    untilReset: flags.untilReset,
    at: startOf(flags),
    in: flags.in,
  };
  const body = { verb, targets, ...(await scopeOf(flags)), reason: flags.reason, options };
  const preview = (): Promise<Preview> =>
    client.call("POST /operations", { ...body, options: { ...options, dryRun: true } }).then(asPreview);

  if (flags.dryRun) return printPreview(await preview(), flags);
  const isDestructive = !bringsBack(verb) && verb !== "interrupt";
  const impact = isDestructive && (!flags.yes || flags.withStacks) ? (await preview()).impact : null;
  const offered = impact?.agents.flatMap(({ containers }) =>
    containers.filter(({ standing }) => standing === "offered"),
  );
  if (flags.withStacks) options.containers = offered?.map(({ id }) => id);
  if (impact && !flags.yes && endsProcesses(impact)) {
    body.reason = await confirmImpact(impact, flags);
    // The confirmation has said what is lost.
    if (impact.agents.some(({ loss }) => loss?.copy === "never")) options.acceptLoss = true;
    // Use the ids that were shown, so that another agent with the same name cannot take their place.
    const shown = impact.agents.filter(({ named }) => named).map(({ agent }) => agent);
    body.targets = shown.map(({ id }) => `id:${id}`);
    if (verb === "pause") options.issues = issuesAmong(targets, shown);
  }
  await followBatch(client, await client.call("POST /operations", body), flags);
}

async function wake(targets: string[], flags: VerbFlags): Promise<void> {
  if (targets.length > 0 === Boolean(flags.interrupted))
    throw new UsageError("Give either agents or --interrupted.", "`curfew ls` lists them.");
  if (!flags.interrupted) return runVerb("wake", targets, flags);
  const client = new Client();
  const { fresh, reason, dryRun } = flags;
  const batch = await client.call("POST /fleet/restore", {
    fresh,
    continue: flags.continue,
    reason,
    dryRun,
    ...(await scopeOf(flags)),
  });
  if (dryRun) return printPreview(asPreview(batch), flags);
  await followBatch(client, batch, flags);
  if (flags.json) return;
  if (batch.operations.length === 0 && !batch.spared?.length) print("No agent is interrupted.");
  printSpared(batch);
}

async function killTargets(targets: string[], flags: VerbFlags): Promise<string[]> {
  if (targets.length > 0) return targets;
  if (flags.service)
    throw new UsageError("With --service a target is required.", "Name the service to kill.");
  if (process.env.CURFEW_AGENT_ID) return [`id:${process.env.CURFEW_AGENT_ID}`];
  // An adopted agent has no variables of Curfew's, but the server knows its processes.
  const caller = await new Client().call("GET /me");
  if (caller.actor.type === "agent") return [`id:${caller.actor.id}`];
  throw new UsageError(
    "No target was given, and this is not inside an agent.",
    "Name an agent or an issue; `curfew ls` lists them.",
  );
}

async function kill(packageRoot: string, targets: string[], flags: VerbFlags): Promise<void> {
  if (!flags.offline)
    return runVerb(flags.force ? "force-kill" : "kill", await killTargets(targets, flags), flags);
  if (!flags.force || targets.length === 0)
    throw new UsageError(
      "Offline, a kill needs --force and a target.",
      "`curfew ls --offline` lists the agents.",
    );
  return (await import("@/lib/cli/offline")).killOffline(packageRoot, targets, flags);
}

export function addVerbCommands(program: Command, packageRoot: string): void {
  const verbCommand = (usage: string, description: string): Command =>
    withCommonFlags(
      program.command(usage).description(description),
      "workspace",
      "service",
      "reason",
      "yes",
      "wait",
      "dryRun",
    );

  const bringBackCommand = (usage: string, description: string): Command =>
    forLater(verbCommand(usage, description))
      .addOption(
        new Option("--fresh", "start a new conversation, from the handoff").conflicts("conversation"),
      )
      .option(
        "--conversation <id>",
        "resume this conversation, where Curfew cannot prove which is the agent's",
      );

  withStopOptions(
    verbCommand("kill [targets...]", "end agents for good, and verify that nothing is left"),
    "agent",
  )
    .alias("stop")
    .option("-f, --force", "SIGKILL at once, without the work check")
    .option(
      "--allow-dirty",
      "go ahead despite uncommitted work; a rescue snapshot is kept where one can be made",
    )
    .option("--accept-loss", "go ahead on a backend that cannot copy work out, or after a copy has failed")
    .option(...WITH_STACKS)
    .option("--no-escalate", "never turn into a force kill because the agent is unresponsive")
    .addOption(offlineOption("in", "at", "afterTurn", "handoff", "withStacks", "acceptLoss"))
    .addHelpText(
      "after",
      '\nA target is an id, an exact name or an issue id.\n\nExamples:\n  curfew kill fix-auth\n  curfew kill issue-123 --force --reason "looping" --yes',
    )
    .action((targets: string[], flags: VerbFlags) => kill(packageRoot, targets, flags));
  withStopOptions(
    verbCommand("hibernate <targets...>", "stop agents and free their memory, to be woken later"),
    "transcript",
  )
    .alias("sleep")
    .option("--until-reset", "for a rate-limited agent: wake it, to carry on, when its limit has ended")
    .option(...WITH_STACKS)
    .action((targets: string[], flags: VerbFlags) => runVerb("hibernate", targets, flags));
  bringBackCommand("wake [targets...]", "start hibernated or exited agents again, in the same conversation")
    .addOption(
      new Option("--interrupted", "every agent that was cut off, as by a reboot").conflicts([
        "conversation",
        "in",
        "at",
      ]),
    )
    .option("--continue", "tell those that had not finished their turn to carry on")
    .action(wake);
  verbCommand("interrupt <targets...>", "end agents' turns, and leave them running").action(
    (targets: string[], flags: VerbFlags) => runVerb("interrupt", targets, flags),
  );
  forLater(verbCommand("pause <targets...>", "freeze agents in place, until they are unpaused"))
    .option("--stop", "stop their processes instead of freezing them")
    .option(...WITH_STACKS)
    .action((targets: string[], flags: VerbFlags) => runVerb("pause", targets, flags));
  bringBackCommand("unpause <targets...>", "undo a pause").action((targets: string[], flags: VerbFlags) =>
    runVerb("unpause", targets, flags),
  );
}
