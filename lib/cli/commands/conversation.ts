import { type Command, Option } from "commander";
import { conversationAsText } from "@/lib/model/conversation-text";
import { statusOf } from "@/lib/model/status";
import { parseDuration } from "@/lib/util/parse-duration";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { findAgent } from "../find-agent";
import { type CommonFlags, UsageError, withCommonFlags } from "../flags";
import { answer, dim, print } from "../output";

/** One call to the server waits no longer than this. */
const ROUND_MS = 30_000;

async function read(target: string, flags: CommonFlags & { last?: string }): Promise<void> {
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  const conversation = await client.call("GET /agents/:id/conversation", { id: agent.id, last: flags.last });
  await answer(flags, conversation, ({ items, hasEarlier, unavailable }) => {
    if (hasEarlier) print(dim("(There is more before this. --last shows it.)\n"));
    print(unavailable ?? (conversationAsText(items) || "Nothing has been said yet."));
  });
  // A viewer or an agent may read it, and yet not mark it as read for everyone.
  if (agent.unread && !flags.dryRun)
    await client.call("POST /agents/:id/read", { id: agent.id }).catch(() => {});
}

async function wait(
  target: string,
  flags: CommonFlags & { for: "idle" | "ended"; timeout?: string },
): Promise<void> {
  const limitMs =
    flags.timeout === undefined ? Number.POSITIVE_INFINITY : parseDuration(flags.timeout.trim());
  if (limitMs === null)
    throw new UsageError(
      `"${flags.timeout}" is no length of time.`,
      "Give --timeout a unit, such as 90s or 10m.",
    );
  const deadline = performance.now() + limitMs;
  const client = new Client();
  const { id } = (await findAgent(client, target, flags)).agent;
  const round = () => {
    const leftMs = Math.ceil(Math.max(0, Math.min(ROUND_MS, deadline - performance.now())));
    return client.call("GET /agents/:id/wait", { id, for: flags.for, timeout: `${leftMs}ms` });
  };
  let result = await round();
  while (!result.isMet && performance.now() < deadline) result = await round();
  if (!result.isMet) process.exitCode = 3;
  await answer(flags, result, ({ agent, isMet }) =>
    print(oneLine(`${isMet ? "" : "The time ran out. "}${agent.name}: ${statusOf(agent).word}.`)),
  );
}

export function addConversationCommands(program: Command): void {
  withCommonFlags(program.command("read <agent>"), "workspace", "service")
    .description("print an agent's conversation, also after it has ended")
    .option("--last <count>", "how many of its latest prompts, replies and tool calls (default: 100)")
    .action(read);
  withCommonFlags(program.command("wait <agent>"), "workspace", "service")
    .description("wait until an agent has finished its turn, or has ended")
    .addOption(new Option("--for <state>", "what to wait for").choices(["idle", "ended"]).default("idle"))
    .option("--timeout <duration>", "give up after this long, with exit status 3")
    .action(wait);
}
