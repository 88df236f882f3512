import type { Command } from "commander";
import { VERBS } from "@/db/types";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, withCommonFlags, withExamples } from "../flags";
import { answer, print, printTable } from "../output";

async function list(flags: CommonFlags): Promise<void> {
  const client = new Client();
  await answer(flags, await client.call("GET /workspaces"), async ({ workspaces }) => {
    const { users } = await client.call("GET /users");
    const rows = workspaces.map(({ name, managers, rules }) => [
      name,
      users.flatMap((user) => (managers.includes(user.id) ? user.name : [])).join(", ") || "none",
      VERBS.flatMap((verb) => (rules[verb].quorum > 0 ? `${verb} ${rules[verb].quorum}` : [])).join(", ") ||
        "none",
    ]);
    return printTable(rows, ["NAME", "MANAGERS", "APPROVALS NEEDED"]);
  });
}

async function add(name: string, flags: CommonFlags & { manager?: string[] }): Promise<void> {
  const input = { name, managers: flags.manager, createOnly: true, reason: flags.reason };
  await answer(flags, await new Client().call("POST /workspaces", input), () =>
    print(`Added the workspace ${name}.`),
  );
}

async function remove(name: string, flags: CommonFlags): Promise<void> {
  const removed = await new Client().call("DELETE /workspaces/:id", { id: name, reason: flags.reason });
  await answer(flags, removed, () => print(`Removed the workspace ${name}, with its rules and policies.`));
}

export function addWorkspaceCommands(program: Command): void {
  const workspaces = withCommonFlags(program.command("workspaces"))
    .description("list, add and remove workspaces")
    .enablePositionalOptions()
    .action(list);
  withExamples(workspaces, "curfew workspaces add shop --manager dana", "curfew workspaces remove shop");
  refuseDryRun(withCommonFlags(workspaces.command("add <name>"), "reason"))
    .description("add a workspace that does not exist yet")
    .option(
      "--manager <person>",
      "who approves its requests; may be repeated",
      (one: string, earlier: string[] = []) => [...earlier, one],
    )
    .action(add);
  refuseDryRun(withCommonFlags(workspaces.command("remove <name>"), "reason"))
    .description("remove an empty workspace, with its rules and policies")
    .action(remove);
}
