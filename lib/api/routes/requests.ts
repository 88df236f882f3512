import { z } from "zod";
import { impact } from "@/lib/model/shapes/impact";
import { request, requestPage } from "@/lib/model/shapes/requests";
import {
  approveRequest,
  cancelRequest,
  overrideRequest,
  overrideSchema,
  rejectRequest,
  reviewSchema,
} from "@/lib/use-cases/approvals/review";
import { listRequests, requestListSchema, showRequest } from "@/lib/use-cases/approvals/view";
import { requestImpact } from "@/lib/use-cases/operations/request-impact";
import { route } from "../route";

const oneRequest = z.object({ request });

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
    { summary: "Preview what approving it would do now", answer: z.object({ impact }) },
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
