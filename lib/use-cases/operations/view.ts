import { and, desc, eq, lt, or, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { agents, type OperationRow, operations, texts } from "@/db/schema";
import type { Receipt } from "@/db/types";
import { proofOf } from "@/lib/backends/drivers/containment";
import { authorize } from "@/lib/model/authorize";
import { withOpenTasksListed } from "@/lib/model/open-tasks";
import { isOpen } from "@/lib/model/progress";
import type { OperationPage, OperationView, ReceiptView } from "@/lib/model/shapes/operations";
import type { Spend } from "@/lib/model/shapes/spend";
import { spendAtOutcome } from "@/lib/runtime/meters/outcome-spend";
import type { Context } from "@/lib/runtime/runtime";
import { METERED_COLUMNS } from "@/lib/store/metered-agents";
import { CurfewError } from "@/lib/util/errors";
import { cursor, pageSize, parseInput, plainText } from "@/lib/util/parse";
import { waitUntilNoneRunning } from "./wait";

export const operationListSchema = z.object({
  /** Comma-separated. */
  ids: plainText(100_000)
    .transform((ids) => ids.split(","))
    .optional(),
  agentId: plainText(100).optional(),
  batchId: plainText(100).optional(),
  cursor,
  limit: pageSize(1000),
  waitMs: z.coerce
    .number()
    .int()
    .min(0)
    .max(30_000)
    .optional()
    .describe("With `ids`: answer once none of them is running, or after this long."),
});

type Query = Partial<z.output<typeof operationListSchema>>;

const questions = alias(texts, "questions");

interface Texts {
  handoff: string | null;
  question: string | null;
}

/** What Curfew quotes from a conversation is kept from other agents, as the conversation itself is. */
function textsFor(caller: Context, { actor, receipt }: OperationRow, workspace: string, all: Texts): Texts {
  if (!caller.workspace) return all;
  if (caller.workspace !== workspace) return { handoff: null, question: null };
  if (actor.id === caller.actor.id) return all;
  return { handoff: receipt.handoff?.source === "transcript" ? null : all.handoff, question: null };
}

function viewReceipt(
  { handoff, question, ...receipt }: Receipt,
  shown: Texts,
  spend: Spend | null,
): ReceiptView {
  return {
    ...receipt,
    spend,
    handoff: handoff && {
      ...handoff,
      by: handoff.source === "transcript" ? "curfew" : "agent",
      text: shown.handoff,
    },
    ...(question && { question: { ...question, text: shown.question } }),
    containmentDescription: proofOf(receipt.containment)?.description ?? null,
  };
}

/** Newest first. An agent sees those of its workspace, and those that it asked for. */
async function findOperations(caller: Context, query: Query): Promise<OperationPage> {
  const { ids, agentId, batchId, cursor, limit = 10_000 } = query;
  const { workspace } = caller;
  const rows = await caller.runtime.db
    .select({
      operation: operations,
      agentName: agents.name,
      demo: agents.demo,
      workspace: agents.workspace,
      handoff: texts.text,
      question: questions.text,
      openTasks: agents.openTasks,
      spender: METERED_COLUMNS,
    })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .leftJoin(texts, eq(texts.hash, sql`${operations.receipt} -> 'handoff' ->> 'hash'`))
    .leftJoin(questions, eq(questions.hash, sql`${operations.receipt} -> 'question' ->> 'hash'`))
    .where(
      and(
        ids && isAnyOf(operations.id, ids),
        agentId ? eq(operations.agentId, agentId) : undefined,
        batchId ? eq(operations.batchId, batchId) : undefined,
        workspace
          ? or(eq(agents.workspace, workspace), eq(sql`${operations.actor} ->> 'id'`, caller.actor.id))
          : undefined,
        cursor ? lt(operations.seq, cursor) : undefined,
      ),
    )
    .orderBy(desc(operations.seq))
    .limit(limit + 1);
  const page = rows.slice(0, limit);
  return {
    operations: page.map(
      ({ operation: { seq, ...operation }, handoff, question, openTasks, spender, ...agent }) => ({
        ...operation,
        ...agent,
        steps: withOpenTasksListed(
          operation.steps,
          workspace && workspace !== agent.workspace ? [] : openTasks,
        ),
        receipt: isOpen(operation.status)
          ? null
          : viewReceipt(
              operation.receipt,
              textsFor(caller, { ...operation, seq }, agent.workspace, { handoff, question }),
              spendAtOutcome(caller.runtime, spender, {
                verb: operation.verb,
                outcome: operation.status,
                stored: operation.receipt.spend,
              }),
            ),
        createdAt: operation.createdAt.toISOString(),
        endedAt: operation.endedAt?.toISOString() ?? null,
      }),
    ),
    next: rows.length > limit ? String(page.at(-1)?.operation.seq) : null,
  };
}

/** In the order of `ids`. */
export async function viewOperations(ctx: Context, ids: string[]): Promise<OperationView[]> {
  const byId = new Map((await findOperations(ctx, { ids })).operations.map((view) => [view.id, view]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export async function listOperations(ctx: Context, input: unknown): Promise<OperationPage> {
  authorize(ctx, "list agents");
  const query = parseInput(operationListSchema, input);
  if (query.ids && query.waitMs) await waitUntilNoneRunning(ctx.runtime, query.ids, query.waitMs);
  return findOperations(ctx, query);
}

export async function showOperation(ctx: Context, id: string): Promise<{ operation: OperationView }> {
  const [operation] = (await listOperations(ctx, { ids: id })).operations;
  if (operation?.id === id) return { operation };
  throw new CurfewError(
    "NOT_FOUND",
    `There is no operation "${id}".`,
    "Run `curfew log` to see operation ids.",
  );
}
