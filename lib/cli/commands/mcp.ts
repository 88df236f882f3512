import type { Command } from "commander";
import { withCommonFlags, withExamples } from "../flags";

export function addMcpCommand(program: Command, version: string): void {
  withExamples(
    withCommonFlags(program.command("mcp")),
    "claude mcp add --scope user curfew -- curfew mcp",
    "codex mcp add curfew -- curfew mcp",
  )
    .description("serve Curfew's tools to an MCP client, over standard input and output")
    .action(async () => (await import("@/lib/mcp/stdio")).serveMcpOnStdio(version));
}
