import { z } from "zod";
import { OUTCOMES } from "@/db/types";
import { exportLog, exportSchema } from "@/lib/use-cases/log/export";
import { eventListSchema, listEvents } from "@/lib/use-cases/log/list";
import { logOverview, overviewSchema } from "@/lib/use-cases/log/overview";
import { purgeSchema, purgeTexts } from "@/lib/use-cases/log/purge";
import { showText } from "@/lib/use-cases/log/show-text";
import { lastIntegrityCheck, verifyLog } from "@/lib/use-cases/log/verify";
import { download, type Route, route } from "../route";
import { actor, channel, maybeText, next, texts, time, verb } from "@/lib/model/shapes/common";
import { openEventStream } from "../stream";

const event = z
  .object({
    seq: z.int(),
    at: time,
    type: z.string().describe("A noun and a past tense, such as agent.terminated."),
    actor,
    channel,
    agentId: maybeText,
    agentName: maybeText,
    workspace: maybeText,
    operationId: maybeText,
    verb: verb.nullable(),
    outcome: z.enum(OUTCOMES).nullable(),
    reason: maybeText,
    summary: z.string(),
    data: z.record(z.string(), z.unknown()),
    hash: z.string(),
  })
  .meta({ id: "Event" });

const integrity = z
  .object({
    ok: z.boolean(),
    events: z.int(),
    firstBadSeq: z.int().nullable(),
    problem: maybeText,
    checkedAt: time,
  })
  .meta({ id: "Integrity" });
const overview = z.object({
  bucketMs: z.int(),
  buckets: z.array(z.object({ start: time })),
  truncated: z.boolean().describe("Only the latest 500 outcomes were counted."),
  agents: texts,
  actors: texts,
  workspaces: texts,
});
const purged = z.object({ purged: z.object({ texts: z.int(), messages: z.int(), tasks: z.int() }) });

export const logRoutes: Route[] = [
  route(
    "GET /log",
    {
      summary: "List events, newest first",
      input: eventListSchema,
      answer: z.object({ events: z.array(event), next }),
    },
    (ctx, { input }) => listEvents(ctx, input),
  ),
  route(
    "GET /log/overview",
    { summary: "Count outcomes over time", input: overviewSchema, answer: overview },
    (ctx, { input }) => logOverview(ctx, input),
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
    { summary: "Delete saved screens, handoffs, messages and tasks", input: purgeSchema, answer: purged },
    (ctx, { input }) => purgeTexts(ctx, input),
  ),
  route(
    "GET /events",
    { summary: "Stream events and changes", answer: "text/event-stream" },
    (ctx, { request }) => openEventStream(ctx, request),
  ),
];
