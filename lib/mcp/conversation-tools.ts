import type { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Call } from "@/lib/api/calls";
import { conversationAsText } from "@/lib/model/conversation-text";
import { isCurfewError } from "@/lib/util/errors";
import { READS } from "./annotations";
import { agentId, answering, briefAgent } from "./answers";
import { WAIT_SECONDS } from "./follow";

/** What it said after its last prompt, other than to Curfew. Null if nothing, or if the caller may not read it. */
async function answerOf(rest: Call, id: string): Promise<string | null> {
  const { items } = await rest("GET /agents/:id/conversation", { id, last: 50 }).catch((error) => {
    if (isCurfewError(error) && error.code === "PERMISSION_DENIED") return { items: [] };
    throw error;
  });
  const since = items.slice(items.findLastIndex((item) => item.kind === "prompt" && !item.isFromCurfew) + 1);
  const end = since.findIndex(({ kind }) => kind === "prompt");
  return since.slice(0, end === -1 ? undefined : end).findLast(({ kind }) => kind === "reply")?.text ?? null;
}

export function addConversationTools(server: McpServer, rest: Call): void {
  server.registerTool(
    "read_agent",
    {
      title: "Read an agent's conversation",
      description:
        "Gives an agent's latest prompts, replies and tool calls, also after it has ended. An agent may read its own, and those of the agents below it.",
      inputSchema: z.strictObject({
        agentId,
        last: z.int().min(1).max(200).default(20).describe("How many items."),
      }),
      annotations: READS,
    },
    ({ agentId: id, last }) =>
      answering(async () => {
        const { items, ...about } = await rest("GET /agents/:id/conversation", { id, last });
        return { conversation: conversationAsText(items), ...about };
      }),
  );
  server.registerTool(
    "wait_for_agent",
    {
      title: "Wait for an agent",
      description: `Waits until an agent has finished its turn or has ended, and gives its last reply. If isMet is false, ${WAIT_SECONDS} s were not enough: call it again, unless the agent is paused or waits for a person.`,
      inputSchema: z.strictObject({
        agentId,
        for: z.enum(["idle", "ended"]).default("idle"),
        waitSeconds: z.number().min(0).max(WAIT_SECONDS).default(WAIT_SECONDS),
      }),
      annotations: READS,
    },
    ({ agentId: id, for: wanted, waitSeconds }) =>
      answering(async () => {
        const timeout = `${Math.round(waitSeconds * 1000)}ms`;
        const { agent, isMet } = await rest("GET /agents/:id/wait", { id, for: wanted, timeout });
        return { isMet, reply: isMet ? await answerOf(rest, id) : null, agent: briefAgent(agent) };
      }),
  );
}
