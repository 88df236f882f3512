import { McpServer, type ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Verb } from "@/db/types";
import type { Call } from "@/lib/api/calls";
import { INSTRUCTS, READS, RESUMES, STOPS } from "./annotations";
import { agentId, answering, briefAgent, briefOperation } from "./answers";
import { addConversationTools } from "./conversation-tools";
import { includesCaller, settled, WAIT_SECONDS } from "./follow";
import { killAgent } from "./kill-agent";

interface McpOptions {
  version: string;
  /** Where the client is, and its environment, if it is on this machine. */
  caller?: { callerCwd: string; callerEnv: Record<string, string>; workspace?: string };
}

const APPROVAL = `Unless a standing approval covers it (by default: yourself and what you spawned), it waits for a person. The call waits up to ${WAIT_SECONDS} s.`;

const VERB_TOOLS: [verb: Verb, title: string, description: string, ToolAnnotations][] = [
  [
    "hibernate",
    "Hibernate an agent",
    "Writes a handoff, then ends the processes of an agent and its descendants. wake_agent resumes the conversation.",
    STOPS,
  ],
  ["wake", "Wake an agent", "Starts a hibernated or exited agent again, in the same conversation.", RESUMES],
  [
    "pause",
    "Pause an agent",
    "Gates an agent and its descendants and freezes them, or stops their processes where a freeze would not hold.",
    STOPS,
  ],
  [
    "interrupt",
    "Interrupt an agent",
    "Ends an agent's turn, declines any question on its screen, and leaves it running.",
    STOPS,
  ],
  [
    "unpause",
    "Unpause an agent",
    "Clears the gate and undoes the pause. A person's gate always needs a person's approval.",
    RESUMES,
  ],
];

function addReaders(server: McpServer, rest: Call): void {
  const listing = z.strictObject({
    workspace: z.string().optional(),
    all: z.boolean().optional().describe("Include agents that have ended."),
    mine: z
      .boolean()
      .optional()
      .describe("Only your person's agents. For an agent: itself and those below it."),
    cursor: z.string().optional().describe("The `next` of the previous page."),
  });
  server.registerTool(
    "list_agents",
    {
      title: "List agents",
      description:
        "Lists agents with their phase, activity, task, spend and alerts. An agent sees only its own workspace.",
      inputSchema: listing,
      annotations: READS,
    },
    (query) =>
      answering(async () => {
        const { agents, next } = await rest("GET /agents", { ...query, limit: 100 });
        return { agents: agents.map(briefAgent), next };
      }),
  );
  server.registerTool(
    "inspect_agent",
    {
      title: "Inspect an agent",
      description: "Shows one agent in full, with its children and latest operations.",
      inputSchema: z.strictObject({ agentId }),
      annotations: READS,
    },
    ({ agentId }) =>
      answering(async () => ({
        ...(await rest("GET /agents/find", { target: `id:${agentId}` })),
        children: (await rest("GET /agents", { parentId: agentId })).agents.map(briefAgent),
        operations: (await rest("GET /operations", { agentId, limit: 5 })).operations.map(briefOperation),
      })),
  );
  const following = z.strictObject({
    operationId: z.string().regex(/^\w+$/, "must be an operation's id"),
    waitSeconds: z.number().min(0).max(WAIT_SECONDS).default(WAIT_SECONDS),
  });
  server.registerTool(
    "follow_operation",
    {
      title: "Follow an operation",
      description: "Waits for an operation to end, and shows its steps and receipt.",
      inputSchema: following,
      annotations: READS,
    },
    ({ operationId, waitSeconds }, { mcpReq }) =>
      answering(async () => {
        const { operation } = await rest("GET /operations/:id", { id: operationId });
        return { operation: (await settled(rest, [operation], mcpReq.signal, waitSeconds))[0] };
      }),
  );
}

function addVerbs(server: McpServer, rest: Call): void {
  const description = `Ends an agent and its descendants, other than services and protected ones, for good: checks for uncommitted work, takes a handoff, and verifies that no process is left. ${APPROVAL}`;
  server.registerTool(
    "kill_agent",
    { title: "Kill an agent", description, inputSchema: z.strictObject({ agentId }), annotations: STOPS },
    ({ agentId }, { mcpReq }) => killAgent(rest, agentId, mcpReq.signal),
  );
  const inputSchema = z.strictObject({
    agentId,
    reason: z.string().optional().describe("Why, for approvers and the log."),
  });
  for (const [verb, title, text, annotations] of VERB_TOOLS) {
    server.registerTool(
      `${verb}_agent`,
      { title, description: `${text} ${APPROVAL}`, inputSchema, annotations },
      ({ agentId, reason }, { mcpReq }) =>
        answering(async () => {
          const { batchId, requestId, operations } = await rest("POST /operations", {
            verb,
            targets: [`id:${agentId}`],
            reason,
          });
          return {
            batchId,
            requestId,
            operations: (includesCaller(operations)
              ? operations
              : await settled(rest, operations, mcpReq.signal)
            ).map(briefOperation),
          };
        }),
    );
  }
}

function addSpawnAndTell(server: McpServer, rest: Call, { caller }: McpOptions): void {
  const spawning = z.strictObject({
    name: z.string(),
    command: z
      .array(z.string())
      .optional()
      .describe("The program and its arguments. Give this or a template."),
    template: z.string().optional(),
    cwd: z.string().optional().describe("A full path."),
    issue: z.string().optional(),
    workspace: z.string().optional(),
    backend: z.string().optional(),
    budget: z
      .string()
      .optional()
      .describe(
        'Such as $5 or "2M tokens". It is frozen at that limit. What it uses counts against yours too.',
      ),
    reason: z.string().optional(),
  });
  server.registerTool(
    "spawn_agent",
    {
      title: "Spawn an agent",
      description:
        "Starts an agent. If you are one yourself, it is your child, and ends when you are killed.",
      inputSchema: spawning,
      annotations: INSTRUCTS,
    },
    (input) =>
      answering(async () => {
        const { agent } = await rest("POST /agents", { ...caller, ...input });
        return { agent: agent && briefAgent(agent) };
      }),
  );
  server.registerTool(
    "tell_agent",
    {
      title: "Tell an agent",
      description: "Queues a message, to be typed into an agent that you spawned.",
      inputSchema: z.strictObject({ agentId, message: z.string() }),
      annotations: INSTRUCTS,
    },
    ({ agentId, message }) =>
      answering(() => rest("POST /messages", { target: `id:${agentId}`, text: message })),
  );
}

/**
 * Every tool is a REST call as the caller, so it meets the same guards, approvals and log as any other. Over stdio
 * `rest` is the network, and over HTTP the same routes in the same process.
 */
export function createMcpServer(rest: Call, options: McpOptions): McpServer {
  const server = new McpServer({ name: "curfew", version: options.version });
  addReaders(server, rest);
  addConversationTools(server, rest);
  addVerbs(server, rest);
  addSpawnAndTell(server, rest, options);
  return server;
}
