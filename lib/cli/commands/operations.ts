import type { Command } from "commander";
import type { Blocker } from "@/db/types";
import type { AnswerOf } from "@/lib/api/calls";
import { currentStep } from "@/lib/model/progress";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { printOutcome, printStep } from "../describe-operation";
import { type CommonFlags, withCommonFlags } from "../flags";
import { exitStatusOf, follow } from "../follow";
import { answer, dim, formatTime, print, printTable } from "../output";
import { confirmOrThrow, requireTerminal } from "../prompt";

type Answer = AnswerOf<"GET /operations/:id">;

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
  await answer(flags, await new Client().call("GET /operations/:id", { id }), describe);
}

/** Continuing past these cannot be undone. */
const STAKES: Partial<Record<Blocker, string>> = {
  loss: "Going on destroys the agent's disk",
  backend: "Going on gives up on an agent that may still be running",
};

async function confirmStakes({ operation }: Answer, flags: CommonFlags): Promise<void> {
  const step = currentStep(operation.steps);
  const stakes = operation.status === "blocked" && step?.blockedOn && STAKES[step.blockedOn];
  if (!stakes) return;
  requireTerminal(flags, stakes, oneLine(step.detail ?? ""));
  await confirmOrThrow(`${oneLine(step.detail ?? "")}\n${stakes}. Go ahead?`);
}

async function proceed(id: string, flags: CommonFlags): Promise<void> {
  if (flags.dryRun) return show(id, flags);
  const client = new Client();
  if (!flags.yes) await confirmStakes(await client.call("GET /operations/:id", { id }), flags);
  const { operation: continued } = await client.call("POST /operations/:id/continue", {
    id,
    reason: flags.reason,
  });
  const [operation = continued] = await follow(client, [continued], flags);
  process.exitCode = exitStatusOf([operation]);
  await answer(flags, { operation }, () => printOutcome(operation));
}

async function cancel(id: string, flags: CommonFlags): Promise<void> {
  if (flags.dryRun) return show(id, flags);
  await answer(
    flags,
    await new Client().call("POST /operations/:id/cancel", { id, reason: flags.reason }),
    ({ operation }) => print(oneLine(operation.summary ?? "")),
  );
}

export function addOperationCommands(program: Command): void {
  const operations = withCommonFlags(program.command("operations"))
    .enablePositionalOptions()
    .description("look at an operation, settle a blocked one, or cancel one that is set for later");
  withCommonFlags(operations.command("show <id>")).description("its steps and receipt").action(show);
  withCommonFlags(operations.command("continue <id>"), "wait", "reason", "yes")
    .description("go ahead without what it is blocked on")
    .action(proceed);
  withCommonFlags(operations.command("cancel <id>"), "reason")
    .description("call it off, and leave the agent as it is")
    .action(cancel);
}
