// What the parsers of all CLIs share.

import { createHash } from "node:crypto";
import { oneLine } from "@/lib/util/terminal-text";
import type { ApiError, Call } from "./entries";
import { todoChangeOf } from "./todos";

const SUMMARY_LENGTH = 200;

export function countOf(value: unknown): number {
  return typeof value === "number" && value > 0 && value < 2 ** 40 ? Math.round(value) : 0;
}

/** Content is text, or a list of parts of which some have text. */
export function textOf(content: unknown): string {
  const parts: unknown[] = Array.isArray(content) ? content.map((part) => part?.text) : [content];
  return parts
    .filter((part) => typeof part === "string")
    .join("\n")
    .trim();
}

export function fingerprintOf(text: string): string {
  return createHash("sha1").update(text).digest("base64");
}

/** The tools of one CLI whose names say what they do. */
export type ToolEffects = [Call["effect"], RegExp][];

export function effectOfTool(effects: ToolEffects, tool: string): Call["effect"] | undefined {
  return effects.find(([, tools]) => tools.test(tool))?.[0];
}

const READER =
  /^(cat|cd|echo|find|grep|head|ls|nl|pwd|rg|sed -n|sleep|sort|tail|wc|which|git (status|diff|log|show))\b/;

/** Only a command that is known to change nothing is a read. */
function effectOfCommand(command: string): Call["effect"] {
  const plain = command.replace(/^\s*#.*\n/gm, "").replace(/\d?>(&\d|\s*\/dev\/null)/g, "");
  const isRead =
    !/>|-delete|-exec|\$\(/.test(plain) &&
    plain.split(/&&|\|\|?|[;\n]/).every((part) => READER.test(part.trim()));
  return isRead ? "read" : "unknown";
}

const SUMMARY_FIELDS = [
  "command",
  "cmd",
  "file_path",
  "filePath",
  "pattern",
  "path",
  "url",
  "query",
  "description",
];

/** `input` is the call's arguments. A shell call is known by its command alone, since its description varies. */
export function callOf(callId: unknown, tool: string, input: unknown, effect?: Call["effect"]): Call {
  const fields = (typeof input === "object" && input ? input : {}) as Record<string, unknown>;
  const given = fields.command ?? fields.cmd;
  const command = Array.isArray(given) ? given.join(" ").replace(/^\S*sh -l?c /, "") : given;
  const isShell = typeof command === "string";
  const whole = typeof input === "string" ? input : (JSON.stringify(input) ?? "");
  const named = SUMMARY_FIELDS.map((name) => fields[name]).find((value) => typeof value === "string");
  const todo = todoChangeOf(tool, fields);
  return {
    ...(todo && { todo }),
    callId: String(callId),
    tool,
    summary: oneLine((isShell ? command : (named ?? whole)).slice(0, SUMMARY_LENGTH)).trim(),
    fingerprint: fingerprintOf(`${tool} ${isShell && !effect ? command : whole}`),
    effect: effect ?? (isShell ? effectOfCommand(command) : "unknown"),
  };
}

const CAUSES: [ApiError["cause"], RegExp][] = [
  ["credit", /billing|credit balance|out of credits|insufficient.quota|quota exceeded\. check|\b402\b/i],
  [
    "rate-limit",
    /rate.?limit|usage.?limit|limit reached|hit your .*limit|too many requests|resource.exhausted|\b429\b/i,
  ],
  [
    "key",
    /authentication|unauthorized|invalid.{0,12}key|key not valid|\/login|token (has )?expired|\b401\b/i,
  ],
];

/** `signs` is whatever the CLI says of the error: its code, its status and its message. */
export function causeOf(...signs: unknown[]): ApiError["cause"] {
  const said = signs.map((sign) => (typeof sign === "string" ? sign : JSON.stringify(sign))).join(" ");
  return CAUSES.find(([, words]) => words.test(said))?.[0] ?? "other";
}

/** An API's error often arrives as JSON inside the CLI's own message. */
export function errorTextOf(message: string): string {
  const inner = message.match(/"message":\s*"((?:\\.|[^"\\])*)"/)?.[1];
  return oneLine((inner ?? message).slice(0, 300)).trim();
}
