import path from "node:path";
import { entriesOf, headOf, homeOf, modifiedAt } from "../transcripts";
import type { Entry, Memory, Records } from "./entries";
import { callOf, causeOf, countOf, effectOfTool, errorTextOf, type ToolEffects, textOf } from "./parts";
import { resetTimeIn } from "./reset-time";

interface ToolCall {
  id?: string;
  name?: string;
  args?: unknown;
  status?: string;
  timestamp?: string;
  result?: { functionResponse?: { response?: { output?: unknown; error?: unknown } } }[];
}

interface GeminiRecord {
  id?: string;
  timestamp?: string;
  type?: string;
  content?: unknown;
  model?: string;
  tokens?: Record<string, unknown>;
  toolCalls?: ToolCall[];
}

const EFFECTS: ToolEffects = [
  ["edit", /^(replace|write_file)$/],
  [
    "read",
    /^(read_|list_directory|glob|grep_search|search_file_content|google_web_search|web_fetch|write_todos)/,
  ],
];

function resultOf({ id, status, result, timestamp }: ToolCall, at: number): Entry {
  const { output, error } = result?.[0]?.functionResponse?.response ?? {};
  // The process group differs each time, and would make equal results look different.
  const text = textOf(error ?? output)
    .replace(/^(<\/?untrusted_context>|Process Group PGID: .*)$/gm, "")
    .trim();
  const isError = status === "error" || /^Exit Code: [1-9]/m.test(text);
  return { kind: "result", at: Date.parse(timestamp ?? "") || at, callId: String(id), text, isError };
}

/** A response is written again, whole, whenever one of its calls moves on. `memory` holds what has been given of it. */
function fromModel(
  { id, content, model, tokens, toolCalls = [] }: GeminiRecord,
  at: number,
  memory: Memory,
): Entry[] {
  const isNew = memory.id !== id;
  if (isNew) Object.assign(memory, { id: String(id), calls: 0, ended: "" });
  const entries: Entry[] = [];
  if (tokens) {
    const cacheRead = countOf(tokens.cached);
    const input = Math.max(0, countOf(tokens.input) - cacheRead) + countOf(tokens.tool);
    const output = countOf(tokens.output) + countOf(tokens.thoughts);
    entries.push({
      kind: "usage",
      at,
      id: String(id),
      model: model ?? null,
      tokens: { input, output, cacheRead, cacheWrite: 0 },
    });
  }
  if (isNew && textOf(content)) entries.push({ kind: "reply", at, text: textOf(content) });
  toolCalls.forEach((call, index) => {
    const { name = "" } = call;
    if (index >= Number(memory.calls))
      entries.push({
        kind: "call",
        at,
        ...callOf(call.id, name, call.args, effectOfTool(EFFECTS, name)),
      });
    if (!call.result || String(memory.ended).includes(`<${index}>`)) return;
    memory.ended += `<${index}>`;
    entries.push(resultOf(call, at));
  });
  memory.calls = Math.max(Number(memory.calls), toolCalls.length);
  return entries;
}

function parse(record: GeminiRecord, memory: Memory): Entry[] {
  const at = Date.parse(record.timestamp ?? "");
  if (Number.isNaN(at)) return [];
  if (record.type === "gemini") return fromModel(record, at, memory);
  const text = textOf(record.content);
  if (record.type === "error" && text.includes("API Error"))
    return [
      {
        kind: "error",
        at,
        cause: causeOf(text),
        text: errorTextOf(text),
        until: resetTimeIn(text, at),
        attempts: 1,
      },
    ];
  if (record.type === "info" && text.startsWith("Request cancelled")) return [{ kind: "turn-end", at }];
  return record.type === "user" && text && !/^(<session_context>|\/\w|System: )/.test(text)
    ? [{ kind: "prompt", at, text }]
    : [];
}

export function sessionIdIn(file: string): string {
  return headOf(file).match(/"sessionId": ?"([\w-]+)"/)?.[1] ?? "";
}

export function chatFilesOf(site: { directory: string; env: Record<string, string> }): string[] {
  return entriesOf(path.join(site.env.GEMINI_CLI_HOME || homeOf(site), ".gemini", "tmp"))
    .filter((project) => headOf(path.join(project, ".project_root")).trim() === site.directory)
    .flatMap((project) => entriesOf(path.join(project, "chats")));
}

export const geminiRecords: Records = {
  ignored: /^\{"\$/,
  lacksTurnEnds: true,
  parse: (record, memory) => parse(record as GeminiRecord, memory),
  subagents(file) {
    const id = sessionIdIn(file);
    return (id ? entriesOf(path.join(path.dirname(file), id)) : []).map((one) => {
      const name = path.basename(one, ".jsonl");
      return { id: name, name, file: one };
    });
  },
  usedIn: async (site) =>
    chatFilesOf(site)
      .filter((file) => file.endsWith(".jsonl") && modifiedAt(file) >= site.since)
      .map((file) => ({ id: sessionIdIn(file), file, modifiedAt: modifiedAt(file) })),
};
