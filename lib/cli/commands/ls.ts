import type { Command } from "commander";
import { formatBudget } from "@/lib/model/budget";
import { isMeasured } from "@/lib/model/measured";
import { describeUnstoppable } from "@/lib/model/schedule-wording";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatSpend } from "@/lib/model/spend";
import { describeInterrupted, statusOf } from "@/lib/model/status";
import { shortTask } from "@/lib/model/task";
import { formatAge, formatBytes, formatCountdown, plural } from "@/lib/util/format";
import { everyPage } from "@/lib/util/query";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { describeAlert } from "../describe-agent";
import { type CommonFlags, offlineOption, scopeOf, withCommonFlags } from "../flags";
import { answer, dim, formatComing, print, printTable, yellow } from "../output";

function standingOf(agent: AgentView): string {
  const { gate, phase, request } = agent;
  const [next] = agent.scheduled;
  const notes = [
    gate && phase !== "paused" && "on hold",
    request && `${request.verb} requested`,
    next && `${next.verb} ${formatCountdown(Date.parse(next.at) - Date.now())}`,
  ];
  return [statusOf(agent).word, ...notes].filter(Boolean).join(", ");
}

function spendAndBudgetOf({ spend, budget }: AgentView): string {
  return [spend && formatSpend(spend), budget && `(limit ${formatBudget(budget)})`].filter(Boolean).join(" ");
}

function printAgents(agents: AgentView[]): Promise<void> {
  const ifAny = (cell: (agent: AgentView) => string) => agents.some(cell) && cell;
  const hasSeveralOwners = new Set(agents.map(({ owner }) => owner?.id)).size > 1;
  const columns: Record<string, false | ((agent: AgentView) => string | null | undefined)> = {
    NAME: ({ name }) => name,
    STATUS: standingOf,
    SPEND: ifAny(spendAndBudgetOf),
    OWNER: hasSeveralOwners && (({ owner }) => owner?.name),
    REPOSITORY: ({ repository }) => repository?.name,
    BRANCH: ({ repository }) => repository?.branch,
    WORKSPACE: agents.some(({ workspace }) => workspace !== "default") && (({ workspace }) => workspace),
    ISSUE: ifAny(({ issue }) => issue ?? ""),
    BACKEND: ({ backend }) => backend,
    MEMORY: ({ vitals }) => (isMeasured(vitals) ? formatBytes(vitals.memoryBytes) : ""),
    AGE: ({ createdAt }) => formatAge(Date.now() - Date.parse(createdAt)),
    ID: ({ id }) => id,
    TASK: ifAny(({ task }) => shortTask(task ?? "", 48)),
  };
  const shown = Object.entries(columns).flatMap(([title, cell]) => (cell ? [{ title, cell }] : []));
  return printTable(
    agents.map((agent) => shown.map(({ cell }) => cell(agent) ?? "")),
    shown.map(({ title }) => title),
  );
}

function printAlerts(agents: AgentView[]): void {
  const lines = agents.flatMap(({ name, alerts, question, operation }) => [
    ...(operation?.status === "blocked"
      ? [`${name}: ${operation.detail} See \`curfew status ${name}\`.`]
      : []),
    ...(question ? [`${name} asks: ${question.summary} See \`curfew answer ${name}\`.`] : []),
    ...alerts.map((alert) => `${name}: ${describeAlert(alert)}`),
  ]);
  if (lines.length > 0) print();
  for (const line of lines) print(`${yellow("!")} ${oneLine(line)}`);
}

async function list(flags: CommonFlags & { all?: boolean; mine?: boolean }): Promise<void> {
  const client = new Client();
  const query = { all: flags.all, mine: flags.mine, limit: 1000, ...(await scopeOf(flags)) };
  const agents = await everyPage("agents", (cursor) => client.call("GET /agents", { ...query, cursor }));
  await answer(flags, { agents, next: null }, async () => {
    const { gate, nextCurfew, nextWake } = await client.call("GET /fleet");
    if (gate)
      print(
        yellow(
          oneLine(`The whole fleet was paused by ${gate.by.name}. Lift that with \`curfew unpause-all\`.`),
        ),
      );
    if (agents.length === 0 && flags.mine)
      return print("None of the agents is yours. `curfew ls` lists them all.");
    if (agents.length === 0)
      return print(
        "No agents are on the fleet. `curfew adopt` lists those that already run, and `curfew spawn` starts one.",
      );
    const interrupted = agents.filter((agent) => agent.interrupted).length;
    if (interrupted > 0)
      print(
        yellow(
          `${describeInterrupted(interrupted)} Bring ${interrupted === 1 ? "it" : "them"} back with \`curfew wake --interrupted\`.`,
        ),
      );
    await printAgents(agents);
    printAlerts(agents);
    if (nextWake)
      print(
        dim(
          oneLine(
            `Brings back ${plural(nextWake.agentIds.length, "agent")} (${nextWake.name}): ${formatComing(nextWake.at)}`,
          ),
        ),
      );
    if (!nextCurfew) return;
    print(dim(oneLine(`Next curfew (${nextCurfew.name}): ${formatComing(nextCurfew.at)}`)));
    if (nextCurfew.unstoppable.length > 0)
      print(`${yellow("!")} ${oneLine(describeUnstoppable(nextCurfew.unstoppable))}`);
  });
}

export function addListCommand(program: Command, packageRoot: string): void {
  withCommonFlags(program.command("ls"), "workspace", "service")
    .description("list agents, with their task, spend and alerts")
    .option("-a, --all", "include those that have ended")
    .option("--mine", "only those that you own")
    .addOption(offlineOption("all", "mine"))
    .action(async (flags: CommonFlags) =>
      flags.offline ? (await import("@/lib/cli/offline")).listOffline(packageRoot, flags) : list(flags),
    );
}
