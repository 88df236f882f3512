import { waited } from "@/lib/model/shapes/agents";
import { conversation, spendReport } from "@/lib/model/shapes/spend";
import { conversationSchema, readConversation } from "@/lib/use-cases/agents/conversation";
import { waitForAgent, waitSchema } from "@/lib/use-cases/agents/wait";
import { showSpend, spendSchema } from "@/lib/use-cases/spend/show";
import { route } from "../route";

export const spendRoutes = [
  route(
    "GET /spend",
    { summary: "Sum what agents have spent", input: spendSchema, answer: spendReport },
    (ctx, { input }) => showSpend(ctx, input),
  ),
  route(
    "GET /agents/:id/conversation",
    { summary: "Read an agent's conversation", input: conversationSchema, answer: conversation },
    (ctx, { id, input }) => readConversation(ctx, id, input),
  ),
  route(
    "GET /agents/:id/wait",
    { summary: "Wait until an agent is idle, or has ended", input: waitSchema, answer: waited },
    (ctx, { id, input, request }) => waitForAgent(ctx, id, input, request.signal),
  ),
];
