import fs from "node:fs";
import path from "node:path";
import { withoutColour } from "@/lib/util/terminal-text";
import { entriesOf, headOf, lastRecords, parseJson } from "../transcripts";
import { noteOwnTotals, type OwnTotals, tallyResponse, unrecorded } from "./claude-totals";
import type { ApiError, Entry, Memory, Records, Subagent } from "./entries";
import { callOf, causeOf, countOf, effectOfTool, errorTextOf, type ToolEffects, textOf } from "./parts";
import { resetTimeIn } from "./reset-time";

interface Block {
  type?: string;
  id?: string;
  name?: string;
  input?: unknown;
  text?: string;
  tool_use_id?: string;
  content?: unknown;
  is_error?: boolean;
}

interface ClaudeRecord extends OwnTotals {
  type?: string;
  subtype?: string;
  uuid?: string;
  timestamp?: string;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  rowSource?: string;
  promptSource?: string;
  /** The conversation that it was first written in. */
  session_id?: string;
  error?: unknown;
  apiErrorStatus?: number;
  retryInMs?: number;
  attachment?: { type?: string; prompt?: unknown; commandMode?: string; isMeta?: boolean };
  message?: {
    id?: string;
    model?: string;
    stop_reason?: string;
    content?: string | Block[];
    usage?: Record<string, unknown> & { cache_creation?: Record<string, unknown> };
  };
}

const EFFECTS: ToolEffects = [
  ["edit", /^(Edit|MultiEdit|Write|NotebookEdit)$/],
  ["read", /^(Read|Grep|Glob|LS|WebFetch|WebSearch|TodoWrite|Task(Create|Update|List|Get))$/],
  ["wait", /^(BashOutput|TaskOutput|AgentOutputTool|Sleep|Monitor|ScheduleWakeup|AskUserQuestion)$/],
];

/** Claude Code writes its own notes as the user, each in a tag. */
const OWN_NOTE =
  /^(<(local-command-|bash-|system-reminder|task-notification|ide_|user-prompt-submit-hook|command-name>)|Caveat: )/;

/** It also writes as the user that a command does not exist. */
const UNKNOWN_COMMAND = /^Unknown (skill|slash command): \S+$/;

/** A teammate's report asks for nothing. What the team's lead says is a teammate's task. */
const FROM_TEAMMATE = /^<teammate-message teammate_id="(?!team-lead")/;

function promptIn(text: string, at: number): Entry[] {
  if (UNKNOWN_COMMAND.test(text) || FROM_TEAMMATE.test(text)) return [];
  if (text.startsWith("[Request interrupted by user")) return [{ kind: "turn-end", at }];
  // A skill or a custom command begins with its message, and a built-in command with its name.
  const command = text.match(
    /^<command-message>.*?<command-name>(.*?)<\/.*?(?:<command-args>(.*?)<\/command-args>|$)/s,
  );
  if (command) return [{ kind: "prompt", at, text: `${command[1]} ${command[2] ?? ""}`.trim() }];
  const typed = text.replace(/<\/?(pasted_content|teammate-message)[^>]*>/g, "").trim();
  return typed && !OWN_NOTE.test(typed) ? [{ kind: "prompt", at, text: typed }] : [];
}

/** Two images are not the same result, even with the same text beside them. */
function resultTextOf({ content, tool_use_id: id }: Block): string {
  const text = textOf(content);
  const parts: Block[] = Array.isArray(content) ? content : [];
  if (!text) return parts.length > 0 ? `(no text, ${id})` : "";
  return parts.some((part) => part?.type === "image") ? `${text}\n(image, ${id})` : text;
}

function fromUser(record: ClaudeRecord, at: number): Entry[] {
  const { message, isMeta, isCompactSummary, rowSource, promptSource } = record;
  const content = message?.content ?? [];
  const blocks = typeof content === "string" ? [{ text: content }] : content;
  const results = blocks.filter(({ type }: Block) => type === "tool_result");
  if (results.length > 0)
    return results.map((result: Block) => ({
      kind: "result",
      at,
      callId: String(result.tool_use_id),
      text: resultTextOf(result),
      isError: result.is_error === true,
    }));
  // The prompt of `claude -p` is marked as local too.
  if (isMeta || isCompactSummary || (rowSource === "local" && !promptSource)) return [];
  const typed = blocks.filter(({ text = "" }) => !OWN_NOTE.test(text));
  return promptIn(textOf(typed), at);
}

function usageOf({ message, uuid }: ClaudeRecord, at: number): Entry[] {
  const { id = uuid, model = null, usage } = message ?? {};
  if (!usage || !id || model === "<synthetic>") return [];
  const tokens = {
    input: countOf(usage.input_tokens),
    output: countOf(usage.output_tokens),
    cacheRead: countOf(usage.cache_read_input_tokens),
    cacheWrite: countOf(usage.cache_creation_input_tokens),
  };
  const longCacheWrite = countOf(usage.cache_creation?.ephemeral_1h_input_tokens);
  return [{ kind: "usage", at, id, model, tokens, longCacheWrite }];
}

function fromAssistant(record: ClaudeRecord, at: number): Entry[] {
  const { content = [], stop_reason: stopReason, model } = record.message ?? {};
  if (record.isApiErrorMessage) {
    const text = textOf(content);
    const cause = causeOf(record.error, record.apiErrorStatus, text);
    // It is written once the CLI has given up.
    const error = { cause, text: errorTextOf(text), until: resetTimeIn(text, at), attempts: 1 };
    return [
      { kind: "error", at, ...error, ...((record.apiErrorStatus ?? 0) >= 500 && { attempts: 10 }) },
      { kind: "turn-end", at },
    ];
  }
  if (model === "<synthetic>") return [];
  const blocks: Block[] = typeof content === "string" ? [{ text: content }] : content;
  const said = blocks.flatMap(({ type, id, name = "", input, text }): Entry[] => {
    if (type !== "tool_use") return text?.trim() ? [{ kind: "reply", at, text: text.trim() }] : [];
    return [{ kind: "call", at, ...callOf(id, name, input, effectOfTool(EFFECTS, name)) }];
  });
  return [
    ...usageOf(record, at),
    ...said,
    ...(stopReason === "end_turn" ? [{ kind: "turn-end", at } as const] : []),
  ];
}

function fromSystem({ subtype, error, retryInMs }: ClaudeRecord, at: number): Entry[] {
  if (subtype === "turn_duration") return [{ kind: "turn-end", at }];
  if (subtype !== "api_error") return [];
  const { status } = (error ?? {}) as { status?: number };
  const said = JSON.stringify(error ?? {});
  const text = said.includes('"message"') ? errorTextOf(said) : `API error ${status ?? ""}`.trim();
  const until = retryInMs ? at + retryInMs : null;
  return [{ kind: "error", at, cause: causeOf(status, text), text, until, attempts: 1 }];
}

function entriesIn(record: ClaudeRecord): Entry[] {
  const at = Date.parse(record.timestamp ?? "");
  if (Number.isNaN(at)) return [];
  if (record.type === "user") return fromUser(record, at);
  if (record.type === "assistant") return fromAssistant(record, at);
  if (record.type === "system") return fromSystem(record, at);
  // What was typed in the middle of a turn. A message from another agent comes the same way, marked as meta.
  const { type, prompt, commandMode = "prompt", isMeta } = record.attachment ?? {};
  return type === "queued_command" && commandMode === "prompt" && !isMeta ? promptIn(textOf(prompt), at) : [];
}

function parse(record: ClaudeRecord, memory: Memory): Entry[] {
  const { type, subtype, sessionId, session_id: origin } = record;
  if (type === "cost-state") noteOwnTotals(memory, record);
  // A fork begins with copies or a summary, and its totals include those of its original.
  if (type === "assistant" || subtype === "compact_boundary")
    memory.isOriginal ??= type === "assistant" && Boolean(origin) && origin === sessionId;
  const entries = entriesIn(record);
  for (const entry of entries) if (entry.kind === "usage") tallyResponse(memory, entry);
  return entries;
}

const MAX_NAMES = 5000;
const names = new Map<string, string>();

function nameOf(file: string): string | undefined {
  if (!names.has(file)) {
    const meta = parseJson<{ description: string; agentType: string }>(
      headOf(file.replace(/jsonl$/, "meta.json")),
    );
    const name = meta?.description ?? meta?.agentType;
    if (names.size >= MAX_NAMES) names.clear();
    if (name) names.set(file, String(name).slice(0, 100));
  }
  return names.get(file);
}

function subagentsIn(folder: string): (Subagent & { file: string })[] {
  return entriesOf(folder).flatMap((file) => {
    const id = path.basename(file).match(/^agent-(.+)\.jsonl$/)?.[1];
    if (id) return [{ id, name: nameOf(file) ?? id, file }];
    return path.extname(file) ? [] : subagentsIn(file);
  });
}

const RETRYING = /^\S (.*?) · [Rr]etrying in (\w[\w ]*?)(?: \(.*\))? · attempt (\d+)\/\d+/;

/** The CLI's own first waits are a second or two. A longer one was asked for by the API. */
const ASKED_WAIT_MS = 5000;

function errorOnScreen(screen: string, now: number): ApiError | null {
  if (!/attempt/.test(screen)) return null;
  const [, text, wait, attempts] =
    withoutColour(screen)
      .split("\n")
      .findLast((row) => RETRYING.test(row) && !/^[●⏺❯>]/.test(row))
      ?.match(RETRYING) ?? [];
  if (!text) return null;
  const until = resetTimeIn(`retry in ${wait}`, now);
  const wasToldToWait = text === "API error" && Number(attempts) <= 2 && (until ?? 0) - now > ASKED_WAIT_MS;
  const cause = wasToldToWait ? "rate-limit" : causeOf(text);
  return {
    cause,
    text: wasToldToWait ? "The API told it to wait" : errorTextOf(text),
    until,
    attempts: Number(attempts),
  };
}

export const claudeRecords: Records = {
  ignored: /^\{"type":"(api-request|file-history|call-started)/,
  parse: (record, memory) => parse(record as ClaudeRecord, memory),
  unrecorded,
  subagents(file) {
    const folder = path.join(file.replace(/\.jsonl$/, ""), "subagents");
    return fs.existsSync(folder) ? subagentsIn(folder) : [];
  },
  isOneOff: (file) =>
    lastRecords<{ entrypoint: string }>(file, 256 * 1024).some(({ entrypoint }) => entrypoint === "sdk-cli"),
  errorOnScreen,
};
