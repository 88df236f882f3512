import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { CHANNELS, OUTCOMES, VERBS } from "@/db/types";
import type { InputOf } from "@/lib/api/calls";
import { LOG_VIEWS } from "@/lib/model/log-views";
import {
  actionOf,
  describeComments,
  describeDecision,
  durationOf,
  idTag,
  requesterOf,
} from "@/lib/model/outcome-facts";
import { describePurged } from "@/lib/model/purge-wording";
import type { EventPage, EventView, Purged } from "@/lib/model/shapes/log";
import { formatSpend } from "@/lib/model/spend";
import { shortTask } from "@/lib/model/task";
import { formatDuration, plural } from "@/lib/util/format";
import { Client } from "../client";
import { type CommonFlags, UsageError, withCommonFlags, withExamples, withWorkspaceFilter } from "../flags";
import { answer, dim, formatTime, print, printTable } from "../output";
import { confirmOrThrow, requireTerminal } from "../prompt";

type Filter = Omit<InputOf<"GET /log">, "limit" | "cursor" | "withTasks">;

interface LogFlags
  extends CommonFlags,
    Omit<Filter, "workspace">,
    Partial<Record<"limit" | "cursor" | "before", string>> {
  agent?: string;
  tasks?: boolean;
  outcomes?: boolean;
  format?: InputOf<"GET /log/export">["format"];
}

function withFilters(command: Command): Command {
  return withWorkspaceFilter(withCommonFlags(command))
    .addOption(
      new Option("--view <view>", "only spawns, hibernate and wake cycles, or approval decisions").choices(
        LOG_VIEWS,
      ),
    )
    .option("--agent <agent>", "an id, or an exact name")
    .option("--since <time>", 'such as 2026-12-01, 7d, yesterday or "this month"')
    .option("--until <time>", "likewise")
    .option("--zone <zone>", "the time zone of those two, such as Europe/Berlin (default: the server's)")
    .option("--outcomes", "only how each stop, pause or wake ended, and agents that exited")
    .addOption(new Option("--verb <verb>", "only events of this action").choices(VERBS))
    .addOption(new Option("--outcome <outcome>", "only what ended this way").choices(OUTCOMES))
    .option("--type <type>", "such as agent.terminated")
    .option("--actor <name>", "what one person or agent did; with --outcomes, also asked for or approved")
    .option("--operation <id>", "the events of one operation")
    .option("--request <id>", "everything under one request or batch")
    .option("--channel <channel>", CHANNELS.join(", "))
    .option(
      "--search <text>",
      "words that must all be found: in names, reasons, comments, ids, issues or tasks",
    )
    .option("--tasks", "show the agent's task with each outcome");
}

function filterOf(flags: LogFlags): Filter {
  const { agent, since, until, zone, type, actor, operation, request, view, channel, search } = flags;
  const { workspace, verb, outcome, outcomes } = flags;
  return {
    ...{ agent, since, until, zone, type, actor, operation, request, view, channel, search },
    ...{ workspace, verb, outcome, outcomesOnly: outcomes },
  };
}

/** Every event of an operation repeats its reason, so it is printed only where it was given and with the outcome. */
const SAYS_WHY =
  /^(?!step\.|gate\.|agent\.(terminated|paused|unpaused|interrupted)|operation\.(approved|blocked|continued)|request\.reminded)/;

function agentOf({ agentName, agentId, hasNamesake, demo }: EventView): string {
  return (agentName ?? "") + (hasNamesake && agentId ? ` (${idTag(agentId)})` : "") + (demo ? " (demo)" : "");
}

function whatHappened(event: EventView): string {
  const { type, summary, reason, outcome, operationId, spend, task } = event;
  const comments = describeComments(event);
  return [
    summary,
    reason && SAYS_WHY.test(type) && `Reason: ${reason}`,
    // A rejection's summary already quotes its comment.
    comments && outcome !== "rejected" && `Comments: ${comments}`,
    spend && `Spent: ${formatSpend(spend)}.`,
    task && `Task: ${shortTask(task)}`,
    outcome && operationId && `[${operationId}]`,
  ]
    .filter(Boolean)
    .join(" ");
}

type Columns = Record<string, (event: EventView) => string>;

const EVENT_COLUMNS: Columns = {
  SEQ: ({ seq }) => String(seq),
  TIME: ({ at }) => formatTime(at),
  EVENT: ({ type }) => type,
  AGENT: agentOf,
  BY: ({ actor }) => actor.name,
  WHAT: whatHappened,
};

const OUTCOME_COLUMNS: Columns = {
  TIME: ({ at }) => formatTime(at),
  AGENT: agentOf,
  ACTION: actionOf,
  OUTCOME: ({ outcome }) => outcome ?? "",
  "ASKED BY": (event) => requesterOf(event)?.actor.name ?? "",
  "APPROVED BY": (event) => describeDecision(event) ?? "",
  TOOK: (event) => {
    const duration = durationOf(event);
    return duration === null ? "" : formatDuration(duration);
  },
  WHAT: whatHappened,
};

async function describeEvents({ events, next }: EventPage, columns: Columns): Promise<void> {
  if (events.length === 0) return print("No events match.");
  const rows = events.map((event) => Object.values(columns).map((cell) => cell(event)));
  await printTable(rows, Object.keys(columns));
  if (next) print(dim(`\nFor older events, add --cursor ${next}`));
}

async function list(flags: LogFlags): Promise<void> {
  const query = { ...filterOf(flags), limit: flags.limit, cursor: flags.cursor, withTasks: flags.tasks };
  await answer(flags, await new Client().call("GET /log", query), (page) =>
    describeEvents(page, flags.outcomes ? OUTCOME_COLUMNS : EVENT_COLUMNS),
  );
}

async function verify(flags: CommonFlags): Promise<void> {
  const result = await new Client().call("POST /log/verify");
  const { ok, events, problem } = result.integrity;
  process.exitCode = ok ? 0 : 1;
  await answer(flags, result, () =>
    print(problem ?? `The chain of ${plural(events, "event")} is whole, and matches its signed checkpoints.`),
  );
}

async function exportEvents(flags: LogFlags): Promise<void> {
  const response = await new Client().stream("GET /log/export", {
    ...filterOf(flags),
    format: flags.format,
    withTasks: flags.tasks,
  });
  await pipeline(response, process.stdout, { end: false });
}

async function purge(flags: LogFlags): Promise<void> {
  const { agent, before, reason, dryRun = false } = flags;
  if (flags.workspace || flags.service)
    throw new UsageError(
      "A purge cannot be narrowed to a workspace or to services.",
      "Give an agent's id with --agent.",
    );
  if (!agent && !before) throw new UsageError("Nothing to purge was named.", "Add --agent or --before.");
  const run = (dryRun: boolean): Promise<{ purged: Purged }> =>
    new Client().call("POST /log/purge", { agent, before, reason, dryRun });
  if (!dryRun && !flags.yes) {
    requireTerminal(flags, "A purge cannot be undone", "Add --yes, or count with --dry-run.");
    await confirmOrThrow(`Delete ${describePurged((await run(true)).purged)} for good?`);
  }
  await answer(flags, await run(dryRun), (result) =>
    print(`${dryRun ? "Would purge" : "Purged"} ${describePurged(result.purged)}.`),
  );
}

export function addLogCommands(program: Command): void {
  const log = program
    .command("log")
    .description("read, check or export the lifecycle log")
    .enablePositionalOptions();
  withExamples(
    log,
    "curfew log --view spawns --since 7d",
    "curfew log --agent fix-auth",
    "curfew log --view cycles",
    'curfew log --view decisions --since "this month"',
    "curfew log --request req_4f2a9c0d11e87b35",
    "curfew log --actor dana",
    'curfew log --outcomes --search "force kill dana"',
  );
  withCommonFlags(log.command("purge"), "reason", "yes", "dryRun")
    .description("delete saved screens, handoffs, messages and tasks; the log itself stays whole")
    .option("--agent <agent>", "those of one agent")
    .option("--before <time>", "those of ended agents from before this time")
    .action(purge);
  withFilters(log)
    .option("--limit <count>", "how many events (default: 100)")
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(list);
  withCommonFlags(log.command("verify"))
    .description("check the hash chain and its signed checkpoints")
    .action(verify);
  withFilters(log.command("export"))
    .description("write every matching event to standard output")
    .addOption(new Option("--format <format>").choices(["jsonl", "csv", "text"]).default("jsonl"))
    .action(exportEvents);
}
