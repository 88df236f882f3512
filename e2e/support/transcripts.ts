import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Curfew } from "./curfew";

// Records in the form that Claude Code writes them, for faults and figures that the real one cannot give on cue.

const line = (type, message, fields) => ({
  type,
  message: { role: type, ...message },
  uuid: randomUUID(),
  timestamp: new Date().toISOString(),
  ...fields,
});

export const prompt = (content: string, fields = {}) => line("user", { content }, fields);

/** By default 1,000 tokens in and 1,000 out, which cost $0.018 at the model's list price. */
export function response(
  content,
  { id = randomUUID(), model = "claude-sonnet-4-5", usage = {}, ...fields } = {},
) {
  const isText = typeof content === "string";
  return line(
    "assistant",
    {
      id,
      model,
      content: isText ? [{ type: "text", text: content }] : content,
      stop_reason: isText ? "end_turn" : "tool_use",
      usage: { input_tokens: 1000, output_tokens: 1000, ...usage },
    },
    fields,
  );
}

/** Two records: a response that calls a tool, and the tool's result. */
export function toolCall(
  command: string,
  result: string,
  { isError = false, name = "Bash", ...options } = {},
) {
  const id = `toolu_${randomUUID()}`;
  const input = name === "Bash" ? { command } : { file_path: command };
  return [
    response([{ type: "tool_use", id, name, input }], options),
    line(
      "user",
      { content: [{ type: "tool_result", tool_use_id: id, content: result, is_error: isError }] },
      {},
    ),
  ];
}

export const failures = (count: number, command = "npm test") =>
  Array.from({ length: count }, (_, n) =>
    toolCall(command, `FAIL auth.test.js (${12 + n} ms)`, { isError: true }),
  ).flat();

export const apiError = (text: string, error: string, apiErrorStatus: number) =>
  response(text, { model: "<synthetic>", isApiErrorMessage: true, error, apiErrorStatus });

export const toLines = (records) =>
  records
    .flat()
    .map((record) => `${JSON.stringify(record)}\n`)
    .join("");

export function append(file: string, ...records) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, toLines(records));
}

/** For an agent of `CurfewWithClaude`. */
export function transcriptOf(curfew: Curfew, { directory, conversationId }) {
  return path.join(
    curfew.env.HOME,
    ".claude",
    "projects",
    directory.replace(/\W/g, "-"),
    `${conversationId}.jsonl`,
  );
}

/** Spawns a stand-in Claude on a `CurfewWithClaude`. `write` appends records to its transcript. */
export async function recordingAgent(curfew, name: string, fields = {}) {
  const agent = await curfew.agent(await curfew.claude(name, fields));
  const file = transcriptOf(curfew, agent);
  return { ...agent, file, write: (...records) => append(file, ...records) };
}
