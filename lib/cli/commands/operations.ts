import type { Command } from "commander";
import type { OperationView } from "@/lib/operations/view";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { printOutcome, printStep } from "../describe";
import { type CommonFlags, withCommonFlags } from "../flags";
import { exitStatusOf, follow } from "../follow";
import { answer, dim, formatTime, print, printTable } from "../output";

type Answer = { operation: OperationView };

const pathOf = (id: string): string => `/operations/${encodeURIComponent(id)}`;

async function describe({ operation }: Answer): Promise<void> {
  const { id, actor, channel, createdAt, reason, steps, receipt } = operation;
  printOutcome(operation);
  print(
    dim(
      oneLine(
        `\n${id}, asked by ${actor.name} through ${channel} at ${formatTime(createdAt)}${reason ? `: ${reason}` : ""}`,
      ).trim(),
    ),
  );
  steps.forEach(printStep);
  if (!receipt?.processes.length) return;
  print();
  const rows = receipt.processes.map(({ pid, name, signal, ports }) => [
    String(pid),
    name,
    signal ?? "",
    ports?.join(", ") ?? "",
  ]);
  await printTable(rows, ["PID", "PROCESS", "SIGNAL", "PORTS"]);
}

async function show(id: string, flags: CommonFlags): Promise<void> {
  await answer(flags, await new Client().get<Answer>(pathOf(id)), describe);
}

async function proceed(id: string, flags: CommonFlags): Promise<void> {
  if (flags.dryRun) return show(id, flags);
  const client = new Client();
  const { operation: continued } = await client.post<Answer>(`${pathOf(id)}/continue`);
  const [operation = continued] = await follow(client, [continued], flags);
  process.exitCode = exitStatusOf([operation]);
  await answer(flags, { operation }, () => printOutcome(operation));
}

async function cancel(id: string, flags: CommonFlags): Promise<void> {
  if (flags.dryRun) return show(id, flags);
  await answer(flags, await new Client().post<Answer>(`${pathOf(id)}/cancel`), ({ operation }) =>
    print(oneLine(operation.summary ?? "")),
  );
}

export function addOperationCommands(program: Command): void {
  const operations = program
    .command("operations")
    .description("look at an operation, or settle a blocked one");
  withCommonFlags(operations.command("show <id>")).description("its steps and receipt").action(show);
  withCommonFlags(operations.command("continue <id>"), "wait")
    .description("go ahead, and keep a rescue snapshot")
    .action(proceed);
  withCommonFlags(operations.command("cancel <id>")).description("leave the agent running").action(cancel);
}
