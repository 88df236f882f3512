import type { Command } from "commander";
import { type CommonFlags, scopeOf, withCommonFlags, withExamples } from "../flags";

export function addMcpCommand(program: Command, version: string): void {
  withExamples(
    withCommonFlags(program.command("mcp"), "workspace"),
    "claude mcp add --scope user curfew -- curfew mcp",
    "codex mcp add curfew -- curfew mcp",
  )
    .description("serve Curfew's tools to an MCP client, over standard input and output")
    .action(async (flags: CommonFlags) =>
      (await import("../mcp-stdio")).serveMcpOnStdio(version, (await scopeOf(flags)).workspace),
    );
}
