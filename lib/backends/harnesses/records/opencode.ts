import type { Entry, Records } from "./entries";
import { opencodeDatabase, opencodeSessionsIn } from "./opencode-database";
import { callOf, causeOf, countOf, effectOfTool, errorTextOf, type ToolEffects, textOf } from "./parts";
import { resetTimeIn } from "./reset-time";

interface Part {
  type?: string;
  text?: string;
  synthetic?: boolean;
  tool?: string;
  callID?: string;
  state?: {
    status?: string;
    input?: unknown;
    output?: unknown;
    error?: unknown;
    metadata?: { exit?: number };
  };
}

interface Message {
  role?: string;
  time: { created: number; completed?: number };
  modelID?: string;
  finish?: string;
  tokens?: Record<string, unknown> & { cache?: Record<string, unknown> };
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

const EFFECTS: ToolEffects = [
  ["edit", /^(edit|multiedit|write|patch|apply_patch)$/],
  ["read", /^(read|grep|glob|list|webfetch|websearch|todowrite|todoread)$/],
];

function fromPart({ type, text, tool = "", callID, state }: Part, at: number): Entry[] {
  if (type === "text" && text?.trim()) return [{ kind: "reply", at, text: text.trim() }];
  if (type !== "tool" || !state) return [];
  const call = callOf(callID, tool, state.input, effectOfTool(EFFECTS, tool));
  const isError = state.status === "error" || Boolean(state.metadata?.exit);
  return [
    { kind: "call", at, ...call },
    { kind: "result", at, callId: call.callId, text: textOf(state.error ?? state.output), isError },
  ];
}

function usageOf({ time, modelID, tokens: used }: Message, at: number): Entry[] {
  const tokens = {
    input: countOf(used?.input),
    output: countOf(used?.output) + countOf(used?.reasoning),
    cacheRead: countOf(used?.cache?.read),
    cacheWrite: countOf(used?.cache?.write),
  };
  // A fork gives its copies new ids, and keeps their times.
  const id = `opencode ${time.created} ${time.completed} ${tokens.output}`;
  return Object.values(tokens).some(Boolean)
    ? [{ kind: "usage", at, id, model: modelID ?? null, tokens }]
    : [];
}

function endOf({ error, finish }: Message, at: number): Entry[] {
  if (!error || error.name === "MessageAbortedError")
    return error || finish === "stop" ? [{ kind: "turn-end", at }] : [];
  const text = error.data?.message ?? String(error.name);
  const cause = causeOf(error.name, error.data?.statusCode, text);
  return [
    { kind: "error", at, cause, text: errorTextOf(text), until: resetTimeIn(text, at), attempts: 1 },
    { kind: "turn-end", at },
  ];
}

function parse({ message, parts }: { message: Message; parts: Part[] }): Entry[] {
  const at = message.time.completed ?? message.time.created;
  if (!(at > 0 && at < Date.UTC(9999, 0))) return [];
  if (message.role === "assistant")
    return [...usageOf(message, at), ...parts.flatMap((part) => fromPart(part, at)), ...endOf(message, at)];
  const text = textOf(parts.filter(({ type, synthetic }) => type === "text" && !synthetic));
  return text ? [{ kind: "prompt", at, text }] : [];
}

export const opencodeRecords: Records = {
  parse: (record) => parse(record as Parameters<typeof parse>[0]),
  database: opencodeDatabase,
  usedIn: opencodeSessionsIn,
};
