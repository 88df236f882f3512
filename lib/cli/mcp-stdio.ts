import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Call } from "@/lib/api/calls";
import { createMcpServer } from "@/lib/mcp/server";
import { MCP_USER_AGENT } from "@/lib/model/headers";
import { Client } from "./client";
import { callerEnvironment } from "./flags";

/** It finds the server again for each call, so it can start before the server and outlive a restart. */
export function serveMcpOnStdio(version: string, workspace?: string): void {
  const rest: Call = async (address, ...input) => new Client(MCP_USER_AGENT).call(address, ...input);
  serveStdio(() =>
    createMcpServer(rest, {
      version,
      caller: { callerCwd: process.cwd(), callerEnv: callerEnvironment(), workspace },
    }),
  );
}
