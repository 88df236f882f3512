import { z } from "zod";
import { texts, verb } from "@/lib/model/shapes/common";
import { impact } from "@/lib/model/shapes/impact";
import { batch, oneOperation, operationPage } from "@/lib/model/shapes/operations";
import { scopeSchema } from "@/lib/use-cases/agents/list";
import { previewImpact } from "@/lib/use-cases/operations/impact";
import { cancelOperation, continueOperation } from "@/lib/use-cases/operations/settle";
import { startOperations } from "@/lib/use-cases/operations/start";
import { verbInputSchema } from "@/lib/use-cases/operations/verb-input";
import { listOperations, operationListSchema, showOperation } from "@/lib/use-cases/operations/view";
import { parseInput, queryFlag, reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

const previewed = z.object({ impact });
const impactQuery = scopeSchema.extend({ verb, target: texts, stop: queryFlag, at: z.string().optional() });

function asVerbInput({ url }: Request): object {
  const query = new URL(url).searchParams;
  const { target, stop, at, ...rest } = parseInput(impactQuery, {
    ...Object.fromEntries(query),
    target: query.getAll("target"),
  });
  return { ...rest, targets: target, options: { stop, at } };
}

export const operationRoutes = [
  route(
    "POST /operations",
    { summary: "Ask for a verb on agents", input: verbInputSchema, answer: batch },
    (ctx, { input }) => startOperations(ctx, input),
  ),
  route(
    "GET /impact",
    { summary: "Preview a verb", input: impactQuery, answer: previewed },
    async (ctx, call) => ({ impact: await previewImpact(ctx, asVerbInput(call.request)) }),
  ),
  route(
    "GET /operations",
    { summary: "List operations, newest first", input: operationListSchema, answer: operationPage },
    (ctx, { input }) => listOperations(ctx, input),
  ),
  route("GET /operations/:id", { summary: "Follow an operation", answer: oneOperation }, (ctx, { id }) =>
    showOperation(ctx, id),
  ),
  route(
    "POST /operations/:id/continue",
    { summary: "Let a blocked operation go on", input: reasonSchema, answer: oneOperation },
    (ctx, { id, input }) => continueOperation(ctx, id, input),
  ),
  route(
    "POST /operations/:id/cancel",
    {
      summary: "Cancel an operation that is blocked, waits for approval or is set for later",
      input: reasonSchema,
      answer: oneOperation,
    },
    (ctx, { id, input }) => cancelOperation(ctx, id, input),
  ),
];
