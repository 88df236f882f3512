import { z } from "zod";
import { texts, verb } from "@/lib/model/shapes/common";
import { impact } from "@/lib/model/shapes/impact";
import { batch, oneOperation, operationPage } from "@/lib/model/shapes/operations";
import { request, requestPage } from "@/lib/model/shapes/requests";
import { scopeSchema } from "@/lib/use-cases/agents/list";
import {
  approveRequest,
  cancelRequest,
  overrideRequest,
  overrideSchema,
  rejectRequest,
  reviewSchema,
} from "@/lib/use-cases/approvals/review";
import { listRequests, requestListSchema, showRequest } from "@/lib/use-cases/approvals/view";
import { previewImpact } from "@/lib/use-cases/operations/impact";
import { requestImpact } from "@/lib/use-cases/operations/request-impact";
import { cancelOperation, continueOperation } from "@/lib/use-cases/operations/settle";
import { startOperations } from "@/lib/use-cases/operations/start";
import { verbInputSchema } from "@/lib/use-cases/operations/verb-input";
import { listOperations, operationListSchema, showOperation } from "@/lib/use-cases/operations/view";
import { parseInput, queryFlag, reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

const oneRequest = z.object({ request });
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

export const requestRoutes = [
  route(
    "GET /requests",
    {
      summary: "List requests for approval, newest first",
      input: requestListSchema,
      answer: requestPage,
    },
    (ctx, { input }) => listRequests(ctx, input),
  ),
  route("GET /requests/:id", { summary: "Show a request", answer: oneRequest }, (ctx, { id }) =>
    showRequest(ctx, id),
  ),
  route(
    "GET /requests/:id/impact",
    { summary: "Preview what approving it would do now", answer: previewed },
    (ctx, { id }) => requestImpact(ctx, id),
  ),
  route(
    "POST /requests/:id/approve",
    { summary: "Approve it", input: reviewSchema, answer: oneRequest },
    (ctx, { id, input }) => approveRequest(ctx, id, input),
  ),
  route(
    "POST /requests/:id/reject",
    { summary: "Reject it", input: reviewSchema, answer: oneRequest },
    (ctx, { id, input }) => rejectRequest(ctx, id, input),
  ),
  route(
    "POST /requests/:id/override",
    { summary: "Let it through without its approvers", input: overrideSchema, answer: oneRequest },
    (ctx, { id, input }) => overrideRequest(ctx, id, input),
  ),
  route(
    "POST /requests/:id/cancel",
    { summary: "Take it back", input: reviewSchema, answer: oneRequest },
    (ctx, { id, input }) => cancelRequest(ctx, id, input),
  ),
];
