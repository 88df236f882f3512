import type { AgentView } from "@/lib/model/shapes/agents";
import type { Client } from "./client";
import { type CommonFlags, scopeOf } from "./flags";

export async function findAgent(
  client: Client,
  target: string,
  flags: CommonFlags,
): Promise<{ agent: AgentView }> {
  return client.call("GET /agents/find", { target, ...(await scopeOf(flags)) });
}
