import { withoutColour } from "@/lib/util/terminal-text";
import { headOf, parseJson } from "../transcripts";
import { subagentsOf } from "./codex-subagents";
import type { ApiError, Call, Entry, Memory, PlanWindow, Records, Tokens } from "./entries";
import {
  callOf,
  causeOf,
  countOf,
  effectOfTool,
  errorTextOf,
  fingerprintOf,
  type ToolEffects,
  textOf,
} from "./parts";
import { resetTimeIn } from "./reset-time";

type Counts = Record<string, unknown>;

interface Limit {
  used_percent?: number;
  window_minutes?: number;
  resets_at?: number;
}

interface Failure {
  message?: string;
  codex_error_info?: unknown;
}

interface Payload extends Failure {
  type?: string;
  id?: string;
  role?: string;
  model?: string;
  content?: { text?: string }[];
  name?: string;
  arguments?: string;
  input?: string;
  action?: unknown;
  call_id?: string;
  output?: unknown;
  response_id?: string;
  usage?: Counts;
  info?: { total_token_usage?: Counts; last_token_usage?: Counts } | null;
  rate_limits?: { primary?: Limit | null; secondary?: Limit | null } | null;
  error?: Failure | null;
}

/** Codex writes its own notes as the user. */
const OWN_NOTE = /^(<[a-z_]+[ >][\s\S]*<\/[a-z_]+>\s*$|<\/?image\b|# AGENTS\.md instructions|Warning: )/i;

const EFFECTS: ToolEffects = [
  ["edit", /^apply_patch$/],
  ["read", /^(update_plan|view_image|read_file|list_dir|grep_files)$/],
  ["wait", /^(wait|wait_agent|sleep|request_user_input)$/],
];

function tokensOf(counts: Counts): Tokens {
  const [cacheRead, cacheWrite] = [
    countOf(counts.cached_input_tokens),
    countOf(counts.cache_write_input_tokens),
  ];
  const input = Math.max(0, countOf(counts.input_tokens) - cacheRead - cacheWrite);
  return { input, output: countOf(counts.output_tokens), cacheRead, cacheWrite };
}

/** One command in two directories is two calls. */
function inDirectory(call: Call, directory: string | undefined): Call {
  return directory ? { ...call, fingerprint: fingerprintOf(`${call.fingerprint} ${directory}`) } : call;
}

/** The `exec` tool runs a script that calls the other tools. Most scripts only run one command, or poll one. */
function scriptCallOf(id: unknown, script: string): Call {
  const tools = [...script.matchAll(/\btools\.(\w+)\(/g)].map(([, tool]) => tool).join();
  if (tools === "write_stdin" && !/\bchars\b(?!"?:\s*(""|''))/.test(script))
    return callOf(id, "exec", script, "wait");
  const literal = tools === "exec_command" && script.match(/\bcmd"?:\s*("(?:\\.|[^"\\])*")\s*[,}]/)?.[1];
  const call = callOf(id, "exec", (literal && parseJson(`{"cmd":${literal}}`)) || script);
  return inDirectory(call, script.match(/\bworkdir"?:\s*([^,}]+)/)?.[1]?.trim());
}

// A long command answers first with a session, and its end comes in the answer to a later poll of that session.
// Memory links the two: `session N` holds the command's call, and `poll CALL` the session that is polled.
// A long script does the same with a cell, which is kept as `session cell N`.

function fromCall(
  { call_id: id, name = "shell", arguments: text, input, action }: Payload,
  at: number,
  memory: Memory,
): Entry[] {
  const fields = parseJson<{ chars: string; session_id: number; cell_id: string; workdir: string }>(text);
  const args = fields ?? input ?? action ?? text;
  if (name === "write_stdin" && fields && !fields.chars) {
    memory[`poll ${id}`] = String(fields.session_id);
    return [];
  }
  const cell = `cell ${fields?.cell_id}`;
  if (name === "wait" && memory[`session ${cell}`]) {
    memory[`poll ${id}`] = cell;
    return [];
  }
  const patched = (input ?? text)?.match(/\*\*\* (?:Add|Update|Delete) File: ([^\n\\]*)/)?.[1];
  if (name === "exec" && input && !patched) return [{ kind: "call", at, ...scriptCallOf(id, input) }];
  const call = callOf(id, name, args, patched ? "edit" : effectOfTool(EFFECTS, name));
  return [{ kind: "call", at, ...inDirectory(call, fields?.workdir), summary: patched ?? call.summary }];
}

interface CommandResult {
  output: unknown;
  exit_code: number;
  metadata: { exit_code?: number };
}

/** A call that fails before a command has run has no exit code. */
const FAILURE = /^(Script failed|execution error:|failed in sandbox|[\w ]{0,30} failed[: ])/;

function fromOutput({ call_id: id, output }: Payload, at: number, memory: Memory): Entry[] {
  const whole = textOf(output);
  const polled = memory[`poll ${id}`];
  delete memory[`poll ${id}`];
  const callId = String(memory[`session ${polled}`] ?? id);
  const [, header = "", body = whole] =
    whole.match(/^((?:Chunk ID|Exit code|Wall time|Command|Script)[\s\S]*?\n)Output:\n?([\s\S]*)/) ?? [];
  const [, kind, session] = header.match(/running with (session|cell) ID (\d+)/) ?? [];
  if (session) {
    memory[kind === "cell" ? `session cell ${session}` : `session ${session}`] = callId;
    return [];
  }
  delete memory[`session ${polled}`];
  // Older versions answer in JSON. So does a script that prints a command's whole result, with an id that always differs.
  const isJson = whole.startsWith("{") || (header.startsWith("Script") && /^\s*\{"chunk_id"/.test(body));
  const json = isJson ? parseJson<CommandResult>(body) : null;
  const code =
    json?.metadata?.exit_code ??
    json?.exit_code ??
    Number(header.match(/(?:exited with code|Exit code:) (-?\d+)/)?.[1] ?? 0);
  const said = typeof json?.output === "string" ? json.output : body;
  // Two images are not the same result.
  const hasImage = Array.isArray(output) && output.some((part) => part?.type === "input_image");
  const text = hasImage ? `${said}\n(image, ${id})`.trim() : said;
  return [{ kind: "result", at, callId, text, isError: code !== 0 || FAILURE.test(whole) }];
}

function fromItem(payload: Payload, at: number, memory: Memory): Entry[] {
  const { type = "", role, content = [] } = payload;
  if (/^(function|custom_tool|local_shell)_call$/.test(type)) return fromCall(payload, at, memory);
  if (/^(function|custom_tool)_call_output$/.test(type)) return fromOutput(payload, at, memory);
  if (type !== "message" || (role !== "user" && role !== "assistant")) return [];
  const text = textOf(
    role === "user" ? content.filter((part) => !OWN_NOTE.test(part.text?.trim() ?? "")) : content,
  );
  // An editor puts its open tabs before what was typed.
  const typed = text.split(/^## My request for Codex:\n/m).at(-1) ?? "";
  return text ? [role === "user" ? { kind: "prompt", at, text: typed } : { kind: "reply", at, text }] : [];
}

function fromCount({ info, rate_limits: limits }: Payload, at: number, memory: Memory): Entry[] {
  const windows = [limits?.primary, limits?.secondary].flatMap((limit): PlanWindow[] =>
    typeof limit?.used_percent === "number"
      ? [
          {
            usedPercent: limit.used_percent,
            minutes: countOf(limit.window_minutes) || null,
            resetsAt: countOf(limit.resets_at) * 1000 || null,
          },
        ]
      : [],
  );
  const plan: Entry[] = windows.length > 0 ? [{ kind: "plan", at, windows }] : [];
  // Older versions record no single responses. Their running total names each, also where it is written twice.
  if (memory.recordsResponses || !info?.last_token_usage || !info.total_token_usage) return plan;
  const id = `${memory.thread} ${Object.values(tokensOf(info.total_token_usage))}`;
  const model = memory.model ? String(memory.model) : null;
  return [{ kind: "usage", at, id, model, tokens: tokensOf(info.last_token_usage) }, ...plan];
}

function fromFailure({ message = "", codex_error_info: info }: Failure, at: number): Entry {
  const attempts = /retry limit|too_many_failed|overloaded|disconnected/i.test(message + JSON.stringify(info))
    ? 5
    : 1;
  const cause = causeOf(info, message);
  return { kind: "error", at, cause, text: errorTextOf(message), until: resetTimeIn(message, at), attempts };
}

function fromEvent(payload: Payload, at: number, memory: Memory): Entry[] {
  if (payload.type === "token_count") return fromCount(payload, at, memory);
  if (payload.type === "error") return [fromFailure(payload, at)];
  if (payload.type !== "task_complete" && payload.type !== "turn_aborted") return [];
  for (const key of Object.keys(memory)) if (/^(session|poll) /.test(key)) delete memory[key];
  return [...(payload.error ? [fromFailure(payload.error, at)] : []), { kind: "turn-end", at }];
}

function parse(record: unknown, memory: Memory): Entry[] {
  const {
    type,
    timestamp = "",
    payload = {},
  } = record as { type?: string; timestamp?: string; payload?: Payload };
  const at = Date.parse(timestamp);
  if (Number.isNaN(at)) return [];
  if (type === "response_item") return fromItem(payload, at, memory);
  if (type === "event_msg") return fromEvent(payload, at, memory);
  // An older fork copies its parent's records, header first, so that the copies are named as they were there.
  if (type === "session_meta") memory.thread = String(payload.id);
  if (type === "turn_context" && payload.model) memory.model = String(payload.model);
  if (type !== "token_usage_record" || !payload.usage) return [];
  memory.recordsResponses = true;
  const model = payload.model ?? (memory.model ? String(memory.model) : null);
  return [
    {
      kind: "usage",
      at,
      id: payload.response_id || `${memory.thread} ${at}`,
      model,
      tokens: tokensOf(payload.usage),
    },
  ];
}

function errorOnScreen(screen: string): ApiError | null {
  if (!/econnecting/.test(screen)) return null;
  const [, text, attempts, detail] =
    withoutColour(screen).match(
      /^\S (.*[Rr]econnecting)\D{0,4}(\d+)\/\d+ \(.*to interrupt\).*(?:\n\s+└ (.*))?/m,
    ) ?? [];
  if (!text) return null;
  return {
    cause: causeOf(detail),
    text: errorTextOf(detail ?? text),
    until: null,
    attempts: Number(attempts),
  };
}

export const codexRecords: Records = {
  ignored:
    /^[^{]*\{[^{]*"type":"(world_state|compacted)"|"payload":\{"type":"(item_completed|reasoning|thread_settings)/,
  parse,
  subagents: subagentsOf,
  isOneOff: (file) => /"source":"exec"/.test(headOf(file)),
  errorOnScreen,
};
