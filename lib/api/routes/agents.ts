import { z } from "zod";
import { adoptAgents, adoptSchema } from "@/lib/use-cases/agents/adopt";
import { listAdoptable } from "@/lib/use-cases/agents/adoptable";
import { listBackends } from "@/lib/use-cases/agents/backends";
import { readAgentProcesses, readAgentScreen, readAgentWork } from "@/lib/use-cases/agents/inspect";
import { agentListSchema, findAgent, findSchema, listAgents, scopeSchema } from "@/lib/use-cases/agents/list";
import { pressKey, pressSchema } from "@/lib/use-cases/agents/press-key";
import { reportSchema, reportState } from "@/lib/use-cases/agents/report";
import {
  branchSchema,
  rescuePatch,
  rescueToBranch,
  restartFromRescue,
  restartSchema,
  showRescue,
} from "@/lib/use-cases/agents/rescue";
import { spawnAgent } from "@/lib/use-cases/agents/spawn";
import { spawnSchema } from "@/lib/use-cases/agents/spawn-input";
import {
  listMessages,
  messageListSchema,
  tellAgents,
  tellSchema,
  withdrawMessage,
} from "@/lib/use-cases/agents/tell";
import { startDemo } from "@/lib/use-cases/demo/fleet";
import { download, type Route, route } from "../route";
import { agent, agentPage, diff, messagePage, oneAgent, spawned, work } from "@/lib/model/shapes/agents";
import { maybeText, next, process, texts } from "@/lib/model/shapes/common";

const nothing = z.object({});
const screen = z.object({
  text: maybeText,
  live: z.boolean(),
  acceptsKeys: z.boolean(),
  acceptsMessages: z.boolean(),
  attachCommand: texts.nullable(),
});
const processes = z.object({ processes: z.array(process), spared: z.array(process) });
const rescue = z.object({
  agent,
  rescueRef: maybeText,
  repository: maybeText,
  diff,
  pending: z.boolean().describe("It ended by itself, and its snapshot is still being taken."),
  trouble: maybeText.describe("Why the snapshot failed, or cannot be read."),
  leftOut: z
    .array(z.object({ path: z.string(), reason: z.string() }))
    .describe("The first of `leftOutCount` paths that were on disk and are in no snapshot."),
  leftOutCount: z.number(),
  nested: z
    .array(z.object({ path: z.string(), repository: z.string(), ref: z.string() }))
    .describe("Repositories inside it, each with a snapshot of its own. The diff includes them."),
  notes: texts,
  screen: maybeText,
  handoff: maybeText,
});
const sessions = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    backend: z.string(),
    harness: z.string(),
    directory: z.string(),
    recognised: z.boolean().describe("Adopting all takes it."),
    issue: z.string().optional(),
    workspace: z.string().optional(),
    conversationId: z.string().optional(),
  }),
);
const flag = z.boolean();
const health = { name: z.string(), status: z.enum(["ok", "missing", "failing"]), detail: z.string() };
const tools = z.array(z.object({ ...health, title: z.string() }));
const backends = z.array(
  z.object({
    ...health,
    capabilities: z.object({
      spawn: flag,
      images: flag,
      adopt: flag,
      terminal: flag,
      messages: flag,
      freeze: flag,
      local: flag,
    }),
    experimental: z.boolean(),
    recommended: z.boolean().describe("Every installation should have it, so `missing` is worth a warning."),
  }),
);

export const agentRoutes: Route[] = [
  route(
    "GET /agents",
    { summary: "List agents", input: agentListSchema, answer: agentPage },
    (ctx, { input }) => listAgents(ctx, input),
  ),
  route(
    "POST /agents",
    { summary: "Spawn an agent", input: spawnSchema, answer: spawned },
    (ctx, { input }) => spawnAgent(ctx, input),
  ),
  // A name may be `..` or hold a slash, which a path cannot carry.
  route(
    "GET /agents/find",
    { summary: "Find an agent by any name", input: findSchema, answer: oneAgent },
    (ctx, { input }) => findAgent(ctx, input),
  ),
  route(
    "GET /agents/:id",
    { summary: "Show an agent", input: scopeSchema, answer: oneAgent },
    (ctx, { input, id }) => findAgent(ctx, { ...input, target: id }),
  ),
  route("GET /agents/:id/screen", { summary: "Read its terminal", answer: screen }, (ctx, { id }) =>
    readAgentScreen(ctx, id),
  ),
  route("GET /agents/:id/processes", { summary: "List its processes", answer: processes }, (ctx, { id }) =>
    readAgentProcesses(ctx, id),
  ),
  route(
    "GET /agents/:id/work",
    { summary: "Check its uncommitted work", answer: z.object({ work, diff }) },
    (ctx, { id }) => readAgentWork(ctx, id),
  ),
  route("GET /agents/:id/rescue", { summary: "Show what it left", answer: rescue }, (ctx, { id }) =>
    showRescue(ctx, id),
  ),
  route(
    "GET /agents/:id/rescue/patch",
    { summary: "Download its rescue snapshot, without files that may hold secrets", answer: "text/x-patch" },
    async (ctx, { id }) => download(await rescuePatch(ctx, id), "text/x-patch", "rescue.patch"),
  ),
  route(
    "POST /agents/:id/rescue/branch",
    {
      summary: "Put its rescue snapshot on a branch",
      input: branchSchema,
      answer: z.object({ branch: z.string() }),
    },
    (ctx, { id, input }) => rescueToBranch(ctx, id, input),
  ),
  route(
    "POST /agents/:id/rescue/restart",
    { summary: "Start a new agent in its place", input: restartSchema, answer: spawned },
    (ctx, { id, input }) => restartFromRescue(ctx, id, input),
  ),
  route(
    "POST /reports",
    { summary: "Report an agent's state", input: reportSchema, answer: oneAgent },
    (ctx, { input }) => reportState(ctx, input),
  ),
  route(
    "GET /messages",
    { summary: "List messages", input: messageListSchema, answer: messagePage },
    (ctx, { input }) => listMessages(ctx, input),
  ),
  route(
    "POST /messages",
    { summary: "Tell agents something", input: tellSchema, answer: messagePage },
    (ctx, { input }) => tellAgents(ctx, input),
  ),
  route(
    "POST /messages/:id/withdraw",
    { summary: "Take back a queued message", answer: messagePage },
    (ctx, { id }) => withdrawMessage(ctx, id),
  ),
  route(
    "GET /adoptable",
    { summary: "List what could be adopted", answer: z.object({ sessions, next }) },
    listAdoptable,
  ),
  route(
    "POST /adoptions",
    { summary: "Adopt sessions", input: adoptSchema, answer: agentPage },
    (ctx, { input }) => adoptAgents(ctx, input),
  ),
  route(
    "GET /backends",
    { summary: "List backends and their health", answer: z.object({ backends, tools, next }) },
    listBackends,
  ),
  route(
    "POST /agents/:id/keys",
    { summary: "Press a key in its terminal", input: pressSchema.omit({ agentId: true }), answer: nothing },
    async (ctx, { id, input }) => {
      await pressKey(ctx, { ...input, agentId: id });
      return {};
    },
  ),
  route("POST /demo", { summary: "Start the demo fleet", answer: nothing }, async (ctx) => {
    await startDemo(ctx);
    return {};
  }),
];
