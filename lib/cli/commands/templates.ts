import type { Command } from "commander";
import { describeMissingVariables } from "@/lib/model/template-wording";
import { Client } from "../client";
import { type CommonFlags, withCommonFlags } from "../flags";
import { answer, print, printTable } from "../output";

async function listTemplates(flags: CommonFlags): Promise<void> {
  await answer(flags, await new Client().call("GET /templates"), async ({ templates }) => {
    if (templates.length === 0) return print("No templates. An admin adds them in Settings.");
    await printTable(
      templates.map(({ name, command, directory, description, variables, openToAgents }) => [
        name,
        command,
        directory ?? "anywhere",
        variables.length === 0 || openToAgents ? "people, agents" : "people",
        description ?? "",
      ]),
      ["NAME", "COMMAND", "DIRECTORY", "FOR", "DESCRIPTION"],
    );
    for (const { name, missingVariables } of templates)
      if (missingVariables.length > 0) print(`${name}: ${describeMissingVariables(missingVariables)}`);
  });
}

export function addTemplatesCommand(program: Command): void {
  withCommonFlags(program.command("templates"))
    .description("list the templates that agents can be spawned from")
    .action(listTemplates);
}
