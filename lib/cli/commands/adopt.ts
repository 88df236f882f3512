import type { Command } from "commander";
import type { AgentPage } from "@/lib/model/shapes/agents";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { CurfewError } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, scopeOf, withCommonFlags } from "../flags";
import { answer, bold, dim, print, printTable, yellow } from "../output";

interface AdoptFlags extends CommonFlags {
  all?: boolean;
  name?: string;
  issue?: string;
}

async function describeAdoptable({ sessions }: { sessions: Adoptable[] }): Promise<void> {
  if (sessions.length === 0) return print("There is nothing to adopt.");
  const rows = sessions.map(({ name, harness, place, directory, command }) => [
    name,
    harness,
    place,
    directory,
    shellJoin(command).slice(0, 60),
  ]);
  await printTable(rows, ["SESSION", "HARNESS", "WHERE", "DIRECTORY", "COMMAND"]);
  print(
    dim("\nAdopt one with `curfew adopt SESSION`, or every recognised agent CLI with `curfew adopt --all`."),
  );
}

function describeAdopted({ agents }: AgentPage): void {
  if (agents.length === 0)
    print("Nothing that runs a recognised agent CLI was found. `curfew adopt` lists the rest.");
  for (const { name, id, command, wakeObstacle } of agents) {
    print(`Adopted ${bold(name)} (${id}), running ${oneLine(shellJoin(command)).slice(0, 80)}`);
    if (wakeObstacle)
      print(`  ${yellow("!")} It cannot be hibernated, or paused by stopping it. ${wakeObstacle}`);
  }
}

async function adopt(sessions: string[], flags: AdoptFlags): Promise<void> {
  const client = new Client();
  const { all, name, issue, reason } = flags;
  const isListing = sessions.length === 0 && !all;
  if (!isListing && !flags.dryRun) {
    const body = { sessions, all, name, issue, reason, ...(await scopeOf(flags)) };
    return answer(flags, await client.call("POST /adoptions", body), describeAdopted);
  }
  const found = await client.call("GET /adoptable");
  const missing = sessions.find(
    (session) => !found.sessions.some(({ id, name }) => session === id || session === name),
  );
  if (missing)
    throw new CurfewError(
      "NOT_FOUND",
      `There is no session "${missing}" to adopt.`,
      "Run `curfew adopt` to see what is there.",
    );
  const isMeant = ({ id, name, recognised }: Adoptable): boolean =>
    isListing || sessions.includes(id) || sessions.includes(name) || (all === true && recognised);
  await answer(flags, { ...found, sessions: found.sessions.filter(isMeant) }, describeAdoptable);
}

export function addAdoptCommand(program: Command): void {
  withCommonFlags(program.command("adopt [sessions...]"), "workspace", "service", "reason", "dryRun")
    .description("take over agents that are already running; with no argument, list them")
    .option("--all", "adopt everything that runs a recognised agent CLI")
    .option("--name <name>", "call it this instead of its session's name")
    .option("--issue <id>", "the ticket that it works on")
    .action(adopt);
}
