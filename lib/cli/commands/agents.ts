import type { Command } from "commander";
import { describeBudgetUse } from "@/lib/model/budget";
import { isMeasured } from "@/lib/model/measured";
import type { AgentView } from "@/lib/model/shapes/agents";
import { describePlanWindow, describeSpend, formatRate } from "@/lib/model/spend-wording";
import { statusOf } from "@/lib/model/status";
import { isCurfewError } from "@/lib/util/errors";
import { describeExit, formatBytes, processCount } from "@/lib/util/format";
import { everyPage } from "@/lib/util/query";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { BUDGET_EXAMPLES, checkedBudget, printBudgetChange } from "../budget";
import { Client } from "../client";
import { describeAlert } from "../describe-agent";
import { findAgent } from "../find-agent";
import { type CommonFlags, UsageError, withCommonFlags } from "../flags";
import { answer, formatTime, print, printTable } from "../output";

const TIMELINE_LENGTH = 12;

function describeAgent({ agent }: { agent: AgentView }): Promise<void> {
  const { vitals, gate, operation, spend, treeSpend, budget } = agent;
  const facts: [string, string | null | undefined][] = [
    ["Agent", `${agent.name} (${agent.id})`],
    ["Status", [statusOf(agent).word, vitals?.evidence].filter(Boolean).join(". ")],
    ...agent.alerts.map((alert): [string, string] => ["Alert", describeAlert(alert)]),
    ["Operation", operation && `${operation.id} ${operation.detail ?? ""}`],
    ["Request", agent.request && `${agent.request.id}: a ${agent.request.verb} waits for approval`],
    [
      "Gate",
      gate && `set by ${gate.by.name} at ${formatTime(gate.at)}${gate.reason ? `: ${gate.reason}` : ""}`,
    ],
    [
      agent.dismissed ? "Taken off" : "Ended",
      agent.endedAt &&
        `${formatTime(agent.endedAt)}, ${agent.dismissed ? "and left running" : describeExit(agent.exit)}`,
    ],
    ["Workspace", `${agent.workspace} (${agent.kind})`],
    ["Owner", agent.owner?.name],
    ["Issue", agent.issue],
    ["Parent", agent.parentId],
    ["Runs on", `${agent.backend}, as ${agent.harness}`],
    ["Conversation", agent.conversationId],
    ["Task", agent.task],
    ["Model", agent.model],
    ["Spent", spend && [describeSpend(spend), formatRate(spend)].filter(Boolean).join(", now ")],
    ["With children", treeSpend && describeSpend(treeSpend)],
    ["Budget", budget && [describeBudgetUse(budget), budget.warning].filter(Boolean).join(". ")],
    ["Plan", agent.planWindows.map(describePlanWindow).join("; ")],
    ["Open tasks", agent.openTasks.join("; ")],
    [
      "Repository",
      agent.repository && `${agent.repository.name}, on ${agent.repository.branch ?? "no branch"}`,
    ],
    ["Directory", agent.directory],
    ["Started in", agent.launchDirectory === agent.directory ? null : agent.launchDirectory],
    ["Command", shellJoin(agent.command)],
    [
      "Uses",
      isMeasured(vitals)
        ? `${processCount(vitals.processCount)}, ${formatBytes(vitals.memoryBytes)}, ${vitals.cpuPercent}% CPU`
        : null,
    ],
    ["Last output", vitals?.lastOutput],
  ];
  return printTable(facts.flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

async function status(target: string, flags: CommonFlags): Promise<void> {
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  const children = await everyPage("agents", (cursor) =>
    client.call("GET /agents", { parentId: agent.id, all: true, cursor }),
  );
  const { events: timeline } = await client
    .call("GET /log", { agent: agent.id, withoutSteps: true, limit: TIMELINE_LENGTH })
    .catch((error) => {
      // An agent may not read the log.
      if (isCurfewError(error) && error.code === "PERMISSION_DENIED") return { events: [] };
      throw error;
    });
  await answer(flags, { agent, children, timeline }, async () => {
    await describeAgent({ agent });
    const section = async (header: string[], rows: string[][]): Promise<void> => {
      if (rows.length === 0) return;
      print();
      await printTable(rows, header);
    };
    await section(
      ["CHILD", "STATUS", "ID"],
      children.map((child) => [child.name, statusOf(child).word, child.id]),
    );
    await section(
      ["TIME", "EVENT", "BY", "WHAT"],
      timeline
        .toReversed()
        .map(({ at, type, actor, summary }) => [formatTime(at), type, actor.name, summary]),
    );
  });
}

async function change(
  target: string,
  flags: CommonFlags & { name?: string; budget?: string },
): Promise<void> {
  const { name, reason, dryRun } = flags;
  const budget = flags.budget === undefined ? undefined : checkedBudget(flags.budget);
  if (name === undefined && budget === undefined)
    throw new UsageError(
      "Nothing to change was given.",
      "For example: curfew set auth --name login, or --budget 5usd",
    );
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  const changed = await client.call("PATCH /agents/:id", { id: agent.id, name, budget, reason, dryRun });
  await answer(flags, changed, () => {
    if (name) print(oneLine(`${agent.name} ${dryRun ? "can be renamed" : "is now called"} ${name}.`));
    if (budget) printBudgetChange(changed.agent, dryRun);
  });
}

export function addAgentCommands(program: Command): void {
  withCommonFlags(program.command("status <agent>"), "workspace", "service")
    .description("show one agent, with its children and timeline")
    .action(status);
  withCommonFlags(program.command("set <agent>"), "workspace", "service", "reason", "dryRun")
    .description("rename an agent, or change its budget")
    .option("--name <name>", "its new name")
    .option(
      "--budget <budget>",
      `freeze it at this limit, with the agents below it: ${BUDGET_EXAMPLES}; or none`,
    )
    .action(change);
}
