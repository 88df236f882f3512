import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { MCP_USER_AGENT } from "@/lib/api/headers";
import { Client } from "@/lib/cli/client";
import { callerEnvironment } from "@/lib/cli/flags";
import type { Rest } from "./follow";
import { createMcpServer } from "./server";

/** It finds the server anew for each call, so it can be started first and outlives a restart. */
export function serveMcpOnStdio(version: string, workspace?: string): void {
  const rest: Rest = {
    get: async (path, query) => new Client(MCP_USER_AGENT).get(path, query),
    post: async (path, body) => new Client(MCP_USER_AGENT).post(path, body),
  };
  serveStdio(() =>
    createMcpServer(rest, {
      version,
      caller: { callerCwd: process.cwd(), callerEnv: callerEnvironment(), workspace },
    }),
  );
}
