import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import type { EventPage } from "@/lib/log/list";
import type { Integrity } from "@/lib/log/verify";
import { plural } from "@/lib/util/format";
import { type Query, withQuery } from "@/lib/util/query";
import { Client } from "../client";
import { type CommonFlags, withCommonFlags } from "../flags";
import { answer, dim, formatTime, print, printTable } from "../output";

type FilterName = "agent" | "since" | "until" | "type" | "actor" | "operation" | "search";

interface LogFlags extends CommonFlags, Partial<Record<FilterName | "limit" | "cursor" | "format", string>> {}

function withFilters(command: Command): Command {
  return withCommonFlags(command, "workspace")
    .option("--agent <agent>", "an id, or an exact name")
    .option("--since <time>", "such as 2026-12-01, 7d or yesterday")
    .option("--until <time>", "likewise")
    .option("--type <type>", "such as agent.terminated")
    .option("--actor <name>", "what one person or agent did")
    .option("--operation <id>", "the events of one operation")
    .option("--search <text>", "text in a name, reason or summary");
}

function filterOf({ agent, since, until, type, actor, operation, search, workspace }: LogFlags): Query {
  return { agent, since, until, type, actor, operation, search, workspace };
}

async function describeEvents({ events, next }: EventPage): Promise<void> {
  if (events.length === 0) return print("No events match.");
  const rows = events.map(
    ({ seq, at, type, agentName, demo, actor, summary, reason, outcome, operationId }) => [
      String(seq),
      formatTime(at),
      type,
      (agentName ?? "") + (demo ? " (demo)" : ""),
      actor.name,
      [summary, outcome && reason && `Reason: ${reason}`, outcome && operationId && `[${operationId}]`]
        .filter(Boolean)
        .join(" "),
    ],
  );
  await printTable(rows, ["SEQ", "TIME", "EVENT", "AGENT", "BY", "WHAT"]);
  if (next) print(dim(`\nFor older events, add --cursor ${next}`));
}

async function list(flags: LogFlags): Promise<void> {
  const query = { ...filterOf(flags), limit: flags.limit, cursor: flags.cursor };
  await answer(flags, await new Client().get<EventPage>("/log", query), describeEvents);
}

async function verify(flags: CommonFlags): Promise<void> {
  const result = await new Client().post<{ integrity: Integrity }>("/log/verify");
  const { ok, events, firstBadSeq } = result.integrity;
  process.exitCode = ok ? 0 : 1;
  await answer(flags, result, () =>
    print(
      ok
        ? `The chain of ${plural(events, "event")} is whole.`
        : `Event ${firstBadSeq} was changed, moved or removed.`,
    ),
  );
}

async function exportEvents(flags: LogFlags): Promise<void> {
  const response = await new Client().open(
    "GET",
    withQuery("/log/export", { ...filterOf(flags), format: flags.format }),
  );
  await pipeline(response, process.stdout, { end: false });
}

export function addLogCommands(program: Command): void {
  const log = program
    .command("log")
    .description("read, check or export the lifecycle log")
    .enablePositionalOptions();
  withFilters(log)
    .option("--limit <count>", "how many events (default: 100)")
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(list);
  withCommonFlags(log.command("verify")).description("check the hash chain").action(verify);
  withFilters(log.command("export"))
    .description("write every matching event to standard output")
    .addOption(new Option("--format <format>").choices(["jsonl", "csv"]).default("jsonl"))
    .action(exportEvents);
}
