import { spawnSync } from "node:child_process";
import type { Command } from "commander";
import { isMeasured } from "@/lib/model/measured";
import type { AgentView } from "@/lib/model/shapes/agents";
import { describeInterrupted, statusOf } from "@/lib/model/status";
import { CurfewError, isCurfewError } from "@/lib/util/errors";
import { describeExit, formatAge, formatBytes, processCount } from "@/lib/util/format";
import { everyPage } from "@/lib/util/query";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, scopeOf, UsageError, withCommonFlags } from "../flags";
import { answer, formatTime, print, printJson, printTable, yellow } from "../output";
import { hasTerminal } from "../prompt";

const TIMELINE_LENGTH = 12;

async function list(flags: CommonFlags & { all?: boolean; mine?: boolean }): Promise<void> {
  const client = new Client();
  const query = { all: flags.all, mine: flags.mine, limit: 1000, ...(await scopeOf(flags)) };
  const agents = await everyPage("agents", (cursor) => client.call("GET /agents", { ...query, cursor }));
  await answer(flags, { agents, next: null }, async () => {
    const { gate } = await client.call("GET /fleet");
    if (gate)
      print(
        yellow(
          oneLine(`The whole fleet was paused by ${gate.by.name}. Lift that with \`curfew unpause-all\`.`),
        ),
      );
    if (agents.length === 0 && flags.mine)
      return print("None of the agents is yours. `curfew ls` lists them all.");
    if (agents.length === 0)
      return print("No agents. Start one with `curfew spawn`, or take one over with `curfew adopt`.");
    const interrupted = agents.filter((agent) => agent.interrupted).length;
    if (interrupted > 0)
      print(
        yellow(
          `${describeInterrupted(interrupted)} Bring ${interrupted === 1 ? "it" : "them"} back with \`curfew wake --interrupted\`.`,
        ),
      );
    const hasSeveralOwners = new Set(agents.map(({ owner }) => owner?.id)).size > 1;
    const rows = agents.map((agent) => [
      agent.name,
      statusOf(agent).word +
        (agent.gate && agent.phase !== "paused" ? ", gated" : "") +
        (agent.request ? `, ${agent.request.verb} requested` : ""),
      ...(hasSeveralOwners ? [agent.owner?.name ?? ""] : []),
      agent.repository?.name ?? "",
      agent.repository?.branch ?? "",
      agent.workspace,
      agent.issue ?? "",
      agent.backend,
      isMeasured(agent.vitals) ? formatBytes(agent.vitals.memoryBytes) : "",
      formatAge(Date.now() - Date.parse(agent.createdAt)),
      agent.id,
    ]);
    return printTable(rows, [
      "NAME",
      "STATUS",
      ...(hasSeveralOwners ? ["OWNER"] : []),
      "REPOSITORY",
      "BRANCH",
      "WORKSPACE",
      "ISSUE",
      "BACKEND",
      "MEMORY",
      "AGE",
      "ID",
    ]);
  });
}

async function find(client: Client, target: string, flags: CommonFlags): Promise<{ agent: AgentView }> {
  return client.call("GET /agents/find", { target, ...(await scopeOf(flags)) });
}

function describeAgent({ agent }: { agent: AgentView }): Promise<void> {
  const { vitals, gate, operation } = agent;
  const facts: [string, string | null | undefined][] = [
    ["Agent", `${agent.name} (${agent.id})`],
    ["Status", [statusOf(agent).word, vitals?.evidence].filter(Boolean).join(". ")],
    ["Operation", operation && `${operation.id} ${operation.detail ?? ""}`],
    ["Request", agent.request && `${agent.request.id}: a ${agent.request.verb} waits for approval`],
    [
      "Gate",
      gate && `set by ${gate.by.name} at ${formatTime(gate.at)}${gate.reason ? `: ${gate.reason}` : ""}`,
    ],
    ["Ended", agent.endedAt && `${formatTime(agent.endedAt)}, ${describeExit(agent.exit)}`],
    ["Workspace", `${agent.workspace} (${agent.kind})`],
    ["Owner", agent.owner?.name],
    ["Issue", agent.issue],
    ["Parent", agent.parentId],
    ["Runs on", `${agent.backend}, as ${agent.harness}`],
    ["Conversation", agent.conversationId],
    ["Task", agent.task],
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
  const { agent } = await find(client, target, flags);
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

async function change(target: string, flags: CommonFlags & { name?: string }): Promise<void> {
  const { name, reason, dryRun } = flags;
  if (name === undefined)
    throw new UsageError("Nothing to change was given.", "For example: curfew set auth --name login");
  const client = new Client();
  const { agent } = await find(client, target, flags);
  const changed = await client.call("PATCH /agents/:id", { id: agent.id, name, reason, dryRun });
  await answer(flags, changed, () =>
    print(oneLine(`${agent.name} ${dryRun ? "can be renamed" : "is now called"} ${name}.`)),
  );
}

async function attach(target: string, flags: CommonFlags): Promise<void> {
  const client = new Client();
  const { agent } = await find(client, target, flags);
  const { attachCommand } = await client.call("GET /agents/:id/screen", { id: agent.id });
  if (!attachCommand) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is ${agent.phase} on ${agent.backend}, with no terminal that Curfew can attach.`,
      "Its page in the dashboard has its last screen.",
    );
  }
  if (flags.json || flags.dryRun)
    return flags.json ? printJson({ attachCommand }) : print(shellJoin(attachCommand));
  if (!client.isLocal) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is on another machine.`,
      `Run this there: ${shellJoin(attachCommand)}`,
    );
  }
  if (!hasTerminal())
    throw new UsageError("Attaching needs a terminal.", "Run it in one, or see the command with --dry-run.");
  const { attachmentFor } = await import("@/lib/backends/drivers/tmux/attach");
  const { command, wayOut } = await attachmentFor(attachCommand, process.env.TMUX);
  if (wayOut) print(wayOut);
  const [program = "", ...args] = command;
  // tmux refuses to attach from inside another session unless TMUX is unset.
  const { status, error } = spawnSync(program, args, {
    stdio: "inherit",
    env: command.includes("switch-client") ? process.env : { ...process.env, TMUX: undefined },
  });
  if (error) throw new CurfewError("UNAVAILABLE", `${program} could not be run.`, "Put it on your PATH.");
  process.exitCode = status ?? 0;
}

export function addAgentCommands(program: Command): void {
  const scoped = (usage: string): Command => withCommonFlags(program.command(usage), "workspace", "service");
  scoped("ls")
    .description("list agents")
    .option("-a, --all", "include those that have ended")
    .option("--mine", "only those that you own")
    .action(list);
  scoped("status <agent>").description("show one agent, with its children and timeline").action(status);
  withCommonFlags(program.command("set <agent>"), "workspace", "service", "reason", "dryRun")
    .description("rename an agent")
    .option("--name <name>", "its new name")
    .action(change);
  scoped("attach <agent>").description("watch an agent's terminal, or follow its output").action(attach);
}
