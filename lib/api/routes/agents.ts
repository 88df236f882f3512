import { z } from "zod";
import { agentPage, oneAgent, spawned } from "@/lib/model/shapes/agents";
import { adoptablePage, adoptionSettings, backendPage } from "@/lib/model/shapes/backends";
import { processes, rescue, restarted, screen } from "@/lib/model/shapes/inspection";
import { messagePage } from "@/lib/model/shapes/messages";
import { answered } from "@/lib/model/shapes/questions";
import { workAndDiff } from "@/lib/model/shapes/work";
import { adoptAgents, adoptSchema } from "@/lib/use-cases/agents/adopt";
import { listAdoptable } from "@/lib/use-cases/agents/adoptable";
import {
  adoptionSettingsSchema,
  setAdoptionSettings,
  showAdoptionSettings,
} from "@/lib/use-cases/agents/adoption-settings";
import { answerQuestion, answerSchema } from "@/lib/use-cases/agents/answer";
import { listBackends } from "@/lib/use-cases/agents/backends";
import { changeAgent, changeSchema } from "@/lib/use-cases/agents/change";
import { dismissAgents, dismissSchema } from "@/lib/use-cases/agents/dismiss";
import { readAgentProcesses, readAgentScreen, readAgentWork } from "@/lib/use-cases/agents/inspect";
import { agentListSchema, findAgent, findSchema, listAgents, scopeSchema } from "@/lib/use-cases/agents/list";
import { pressKey, pressSchema } from "@/lib/use-cases/agents/press-key";
import { reportSchema, reportState } from "@/lib/use-cases/agents/report";
import { branchSchema, rescuePatch, rescueToBranch, showRescue } from "@/lib/use-cases/agents/rescue";
import { restartFromRescue, restartSchema } from "@/lib/use-cases/agents/restart";
import { spawnAgent } from "@/lib/use-cases/agents/spawn";
import { spawnSchema } from "@/lib/use-cases/agents/spawn-input";
import {
  listMessages,
  messageListSchema,
  tellAgents,
  tellSchema,
  withdrawMessage,
} from "@/lib/use-cases/agents/tell";
import { markRead } from "@/lib/use-cases/agents/unread";
import { startDemo } from "@/lib/use-cases/demo/fleet";
import { download, route } from "../route";

const nothing = z.object({});

export const agentRoutes = [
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
  route(
    "PATCH /agents/:id",
    { summary: "Rename an agent, or change its budget", input: changeSchema, answer: oneAgent },
    (ctx, { id, input }) => changeAgent(ctx, id, input),
  ),
  route("GET /agents/:id/screen", { summary: "Read its terminal", answer: screen }, (ctx, { id }) =>
    readAgentScreen(ctx, id),
  ),
  route("GET /agents/:id/processes", { summary: "List its processes", answer: processes }, (ctx, { id }) =>
    readAgentProcesses(ctx, id),
  ),
  route(
    "GET /agents/:id/work",
    { summary: "Check its uncommitted work", answer: workAndDiff },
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
    { summary: "Start a new agent in its place", input: restartSchema, answer: restarted },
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
  route("GET /adoptable", { summary: "List what could be adopted", answer: adoptablePage }, listAdoptable),
  route(
    "POST /adoptions",
    { summary: "Adopt sessions", input: adoptSchema, answer: agentPage },
    (ctx, { input }) => adoptAgents(ctx, input),
  ),
  route(
    "GET /adoption-settings",
    { summary: "Show whether agents join by themselves, and where", answer: adoptionSettings },
    showAdoptionSettings,
  ),
  route(
    "POST /adoption-settings",
    { summary: "Change that", input: adoptionSettingsSchema, answer: adoptionSettings },
    (ctx, { input }) => setAdoptionSettings(ctx, input),
  ),
  route(
    "POST /dismissals",
    { summary: "Take agents off the fleet without stopping them", input: dismissSchema, answer: agentPage },
    (ctx, { input }) => dismissAgents(ctx, input),
  ),
  route("GET /backends", { summary: "List backends and their health", answer: backendPage }, listBackends),
  route(
    "POST /agents/:id/answer",
    { summary: "Answer its question", input: answerSchema, answer: answered },
    (ctx, { id, input }) => answerQuestion(ctx, id, input),
  ),
  route(
    "POST /agents/:id/read",
    { summary: "Mark its finished turn as read", answer: nothing },
    async (ctx, { id }) => {
      await markRead(ctx, id);
      return {};
    },
  ),
  route(
    "POST /agents/:id/keys",
    { summary: "Press keys in its terminal", input: pressSchema.omit({ agentId: true }), answer: nothing },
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
