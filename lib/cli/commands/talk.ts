import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import type { InputOf } from "@/lib/api/calls";
import type { MessageView } from "@/lib/model/shapes/messages";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, scopeOf, UsageError, withCommonFlags } from "../flags";
import { answer, bold, green, print, red, yellow } from "../output";

const USAGE_OPTIONS = {
  inputTokens: ["--input-tokens <count>", "tokens sent since its last report, without cached ones"],
  outputTokens: ["--output-tokens <count>", "tokens received"],
  cacheReadTokens: ["--cache-read-tokens <count>", "tokens read from the cache"],
  cacheWriteTokens: ["--cache-write-tokens <count>", "tokens written to the cache"],
  model: ["--model <name>", "the model, which prices them"],
  costUsd: ["--cost-usd <dollars>", "what they cost, if it knows better"],
  usageId: ["--usage-id <id>", "names the response, so that reporting it twice counts once"],
} as const;

interface ReportFlags extends CommonFlags, Partial<Record<keyof typeof USAGE_OPTIONS, string>> {
  agent?: string;
  activity?: InputOf<"POST /reports">["activity"];
  task?: string;
  openTask?: string[];
  done?: boolean;
}

/** How long to wait for a message that something holds up, such as a CLI that is still starting. */
const HELD_MS = 5000;
const WAIT_MS = 45_000;

function isOpen({ status, awaitsReturn }: MessageView): boolean {
  return !awaitsReturn && ["queued", "typed", "submitted"].includes(status);
}

function describe(message: MessageView): void {
  const { status, agentName, detail } = message;
  const [mark, word] =
    status === "delivered"
      ? [green("✓"), "Delivered to"]
      : isOpen(message) || message.awaitsReturn
        ? [yellow("…"), "Queued for"]
        : [red("✗"), "Not confirmed for"];
  print(`${mark} ${word} ${bold(oneLine(agentName))}. ${oneLine(detail ?? "")}`.trimEnd());
}

async function tell(target: string, words: string[], flags: CommonFlags): Promise<void> {
  if (flags.dryRun) throw new UsageError("tell has no dry run.", "Leave out --dry-run to send the message.");
  const client = new Client();
  let page = await client.call("POST /messages", {
    target,
    text: words.join(" "),
    ...(await scopeOf(flags)),
  });
  const ids = page.messages.map(({ id }) => id).join();
  const started = performance.now();
  const isWorthWaiting = (message: MessageView): boolean =>
    isOpen(message) && performance.now() - started < (message.detail ? HELD_MS : WAIT_MS);
  while (flags.wait && page.messages.some(isWorthWaiting)) {
    await sleep(150);
    page = await client.call("GET /messages", { ids });
  }
  if (page.messages.some(({ status }) => status === "unconfirmed" || status === "withdrawn"))
    process.exitCode = 1;
  else if (flags.wait && page.messages.some(isOpen)) process.exitCode = 3;
  await answer(flags, page, ({ messages }) => messages.forEach(describe));
}

async function report(flags: ReportFlags): Promise<void> {
  if (flags.dryRun) throw new UsageError("report has no dry run.", "Leave out --dry-run to send the report.");
  const { agent, activity, done, usageId: id, model, costUsd } = flags;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = flags;
  const usage = { id, model, costUsd, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
  const body = {
    agent,
    activity,
    task: flags.task ?? (done ? null : undefined),
    openTasks: flags.openTask ?? (done ? [] : undefined),
    usage: Object.values(usage).some((value) => value !== undefined) ? usage : undefined,
  };
  // It says nothing, because an agent's hooks may run it after every tool call.
  await answer(
    flags,
    await new Client().call("POST /reports", { ...body, ...(await scopeOf(flags)) }),
    () => {},
  );
}

export function addTalkCommands(program: Command): void {
  withCommonFlags(program.command("tell <target> <message...>"), "workspace", "service", "wait")
    .description("deliver a message to an agent, once; for a paused or hibernated one, when it is back")
    .action(tell);
  const reporting = withCommonFlags(program.command("report"))
    .description("from inside an agent: send a heartbeat, and say what it is doing and has used")
    .addOption(new Option("--activity <activity>").choices(["working", "idle", "waiting"]))
    .option("--task <text>", "what it is doing now")
    .option(
      "--open-task <text>",
      "something unfinished, which blocks a graceful kill; repeatable, and replaces the list",
      (task: string, earlier: string[] = []) => [...earlier, task],
    )
    .option("--done", "it has no task and no open tasks")
    .option("--agent <agent>", "report on that agent, from outside it")
    .action(report);
  for (const [flags, description] of Object.values(USAGE_OPTIONS)) reporting.option(flags, description);
}
