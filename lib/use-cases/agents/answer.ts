import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { isEndingKey, isEndingText } from "@/lib/backends/harnesses/ending-input";
import type { Asked, Stroke } from "@/lib/backends/harnesses/questions/types";
import { betweenKeys, mayKillWithoutApproval, wouldEnd } from "@/lib/lifecycle/requests/ending-input";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { giveAnswer, questionGone } from "@/lib/lifecycle/runs/give-answer";
import { type View, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { authorize } from "@/lib/model/authorize";
import type { Answered, Question } from "@/lib/model/shapes/questions";
import { plainNo, plainYes } from "@/lib/model/yes-and-no";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write, writeFor } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { storeText } from "@/lib/store/log/texts";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { equalsIgnoringCase } from "@/lib/util/fold-case";
import { messageText, parseInput, plainText } from "@/lib/util/parse";
import { bestEffort } from "@/lib/util/wait";

export const answerSchema = z.object({
  option: plainText(500).optional().describe("A choice's id, or its label."),
  text: messageText.optional(),
  questionId: plainText(100).optional().describe("Without it, the question that it is asking now."),
  dryRun: z.boolean().default(false),
});

type Reply = z.output<typeof answerSchema>;

/** A terminal in line mode cuts off a longer line. */
const MAX_TEXT_BYTES = 4000;

/** A label may quote a command or a path. The log takes only such a first word. */
const PLAIN_WORD = /^(yes|no|allow|reject|trust|cancel|continue|next|submit)\b/i;

const MODE_MS = 3000;

interface Plan {
  strokes: Stroke[];
  /** Null for a password. */
  answer: string | null;
  summary: string;
}

function refuse(problem: string, { choices, beforeText }: Asked): CurfewError {
  const ways = [
    ...choices.map(({ id, label }) => `${id} (${label})`),
    ...(beforeText ? ["typed text, with --text"] : []),
  ];
  const hint = ways.length > 0 ? `It takes: ${ways.join(", ")}.` : "Answer it in its terminal.";
  return new CurfewError("INVALID_ARGUMENT", problem, hint);
}

function planFor(asked: Asked, { option = "", text }: Reply): Plan {
  if (text !== undefined) {
    if (!asked.beforeText) throw refuse("That question takes no typed text.", asked);
    if (Buffer.byteLength(text) > MAX_TEXT_BYTES)
      throw refuse(`An answer may have up to ${MAX_TEXT_BYTES} bytes.`, asked);
    // A line break would go on to answer the next question.
    const line = text.replace(/\s*[\r\n\t]\s*/g, " ");
    return {
      strokes: [...asked.beforeText, { kind: "line", text: line }],
      answer: asked.isSecret ? null : line,
      summary: "Answered its question with typed text.",
    };
  }
  const choice =
    asked.choices.find(({ id }) => id === option) ??
    asked.choices.find(({ label }) => equalsIgnoringCase(label, option)) ??
    (/^yes$/i.test(option) ? plainYes(asked.choices) : /^no$/i.test(option) && plainNo(asked.choices));
  if (!choice) throw refuse(`"${option}" is not one of its choices.`, asked);
  const word = choice.label.match(PLAIN_WORD)?.[0];
  const begun = word ? ` ("${word}${word === choice.label ? "" : "…"}")` : "";
  return {
    strokes: [choice.stroke],
    answer: choice.label,
    summary: `Answered its question with choice ${choice.id}${begun}.`,
  };
}

/** Reads the screen now, since what was last observed may be seconds old. */
async function questionNow(
  { runtime }: Context,
  agent: AgentRow,
  questionId: string | undefined,
): Promise<{ asked: Asked; question: Question; view: View }> {
  const watch = runtime.vitals.of(agent);
  const view = await viewTerminal(runtime, agent);
  const harness = watch.cli ?? runtime.harnesses.of(agent);
  const wanted = questionId ?? watch.reading.question?.id;
  // A plain program that has only been seen to wait, or has said so, is still asking while its screen is the same.
  const mayAsk = view.state === "menu" || (!harness.dialogs && wanted && view.state !== "shell");
  const asked = mayAsk ? watch.question.see(harness, view.screen) : watch.question.close();
  const { question } = watch.reading;
  if (asked && question && question.id === (wanted ?? question.id)) return { asked, question, view };
  if (view.state !== "menu" && questionId !== undefined) watch.question.close();
  runtime.supervisor.observeSoon(agent);
  throw wanted
    ? questionGone(agent)
    : new CurfewError(
        "CONFLICT",
        `${agent.name} is not asking a question.`,
        "A prompt that has only just appeared shows within seconds. Otherwise, send a message.",
      );
}

async function answerHere(ctx: Context, agent: AgentRow, reply: Reply): Promise<Answered> {
  const { runtime } = ctx;
  const mayEnd = await mayKillWithoutApproval(ctx, agent);
  const { asked: shown, question, view } = await questionNow(ctx, agent, reply.questionId);
  const reading = driverOf(runtime, agent).terminal?.modeOf?.(runOf(agent));
  const mode = reading ? await bestEffort(reading, MODE_MS) : null;
  const asked = { ...shown, isSecret: shown.isSecret || mode === "hidden-line" };
  const { strokes, answer, summary } = planFor(asked, reply);
  const harness = runtime.harnesses.of(agent);
  const allow = (now: View, key: string): void => {
    if (!mayEnd && isEndingKey(harness, { ...now, hasMenu: true }, key)) throw wouldEnd(agent, "That answer");
  };
  for (const stroke of strokes) {
    if (stroke.kind === "key") allow(view, stroke.key);
    if (stroke.kind !== "line") continue;
    if (!mayEnd && isEndingText(harness, stroke.text)) throw wouldEnd(agent, "That answer");
    allow(
      view,
      stroke.text
        .trim()
        .toLowerCase()
        .replace(/^(y)es$|^(n)o$/, "$1$2"),
    );
  }
  const result = { agentId: agent.id, agentName: agent.name, question, answer };
  if (reply.dryRun) return { ...result, isConfirmed: false };

  // It is recorded first, so that no answer is ever given off the record.
  await writeFor(ctx, async (tx) => {
    const record = `${question.text}\n\nAnswer: ${answer ?? "(a password, which is not kept)"}`;
    const data = { questionId: question.id, questionHash: await storeText(tx, agent.id, record) };
    await appendEvent(tx, ctx, { type: "question.answered", agent, summary, data });
  });
  try {
    return {
      ...result,
      isConfirmed: await giveAnswer({ runtime, agent, asked, allow, readsOneKey: mode === "key" }, strokes),
    };
  } catch (error) {
    await write(runtime, (tx) =>
      appendEvent(tx, ctx, {
        type: "question.unanswered",
        agent,
        summary: `That answer was not given. ${messageOf(error)}`,
        data: { questionId: question.id },
      }),
    );
    throw error;
  } finally {
    runtime.vitals.of(agent).question.close();
    runtime.supervisor.observeSoon(agent);
    runtime.changes.publish("vitals");
  }
}

export const answerAt = agentCall("answer", (ctx, agent, reply: Reply) =>
  betweenKeys(ctx.runtime, agent, () => answerHere(ctx, agent, reply)),
);

/** Only a person may: an agent that could answer a permission prompt could grant any right. */
export async function answerQuestion(ctx: Context, id: string, input: unknown): Promise<Answered> {
  authorize(ctx, "type into terminals");
  const reply = parseInput(answerSchema, input);
  if ((reply.option === undefined) === (reply.text === undefined))
    throw new CurfewError("INVALID_ARGUMENT", "An answer is a choice or a text.", "Give one of the two.");
  const agent = await getAgent(ctx.runtime.db, id);
  if (agent.phase === "paused")
    throw new CurfewError("FAILED_PRECONDITION", `${agent.name} is paused.`, "Unpause it first.");
  if (agent.phase !== "running") throw questionGone(agent);
  return answerAt.for(ctx, agent, reply);
}
