import { z } from "zod";
import { maybeText } from "@/lib/model/shapes/common";
import { eventPage, integrity, loggedAgents, overview, purged } from "@/lib/model/shapes/log";
import { findLoggedAgents, loggedAgentsSchema } from "@/lib/use-cases/log/agents";
import { exportLog, exportSchema } from "@/lib/use-cases/log/export";
import { eventListSchema, listEvents } from "@/lib/use-cases/log/list";
import { logOverview, overviewSchema } from "@/lib/use-cases/log/overview";
import { purgeSchema, purgeTexts } from "@/lib/use-cases/log/purge";
import { showText } from "@/lib/use-cases/log/show-text";
import { lastIntegrityCheck, verifyLog } from "@/lib/use-cases/log/verify";
import { download, route } from "../route";
import { openEventStream } from "../stream";

export const logRoutes = [
  route(
    "GET /log",
    {
      summary: "List events, newest first",
      input: eventListSchema,
      answer: eventPage,
    },
    (ctx, { input }) => listEvents(ctx, input),
  ),
  route(
    "GET /log/overview",
    { summary: "Count outcomes over time", input: overviewSchema, answer: overview },
    (ctx, { input }) => logOverview(ctx, input),
  ),
  route(
    "GET /log/agents",
    { summary: "Search every agent that there has been", input: loggedAgentsSchema, answer: loggedAgents },
    (ctx, { input }) => findLoggedAgents(ctx, input),
  ),
  route(
    "GET /log/export",
    { summary: "Download every matching event", input: exportSchema, answer: "text/*" },
    async (ctx, { input }) => {
      const { body, contentType, fileName } = await exportLog(ctx, input);
      return download(body, contentType, fileName);
    },
  ),
  route(
    "POST /log/verify",
    { summary: "Check the log against its chain and checkpoints", answer: z.object({ integrity }) },
    async (ctx) => ({ integrity: await verifyLog(ctx) }),
  ),
  route(
    "GET /log/integrity",
    { summary: "Show the last check", answer: z.object({ integrity: integrity.nullable() }) },
    (ctx) => ({ integrity: lastIntegrityCheck(ctx) }),
  ),
  route(
    "GET /log/texts/:id",
    { summary: "Read a saved screen or handoff by its hash", answer: z.object({ text: maybeText }) },
    (ctx, { id }) => showText(ctx, id),
  ),
  route(
    "POST /log/purge",
    {
      summary: "Delete saved screens, handoffs, messages and tasks",
      input: purgeSchema,
      answer: z.object({ purged }),
    },
    (ctx, { input }) => purgeTexts(ctx, input),
  ),
  route(
    "GET /events",
    { summary: "Stream events and changes", answer: "text/event-stream" },
    (ctx, { request }) => openEventStream(ctx, request),
  ),
];
