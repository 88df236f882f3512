import type { EventView } from "@/lib/model/shapes/log";
import { asUnicodeEscape } from "@/lib/util/terminal-text";
import { tableFieldsOf } from "./export-fields";

const KINDS: Record<string, string> = {
  "agent.spawned": "SPAWN",
  "agent.adopted": "SPAWN",
  "agent.terminated": "TERMINATE",
  "agent.exited": "TERMINATE",
  "agent.hibernated": "HIBERNATE",
  "agent.woken": "WAKE",
  "attempts.merged": "FAILURE",
};

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

/** Escapes brackets too, so that a reason cannot fake a marker such as `[TERMINATE]`. */
function escaped(text: string): string {
  return text.replace(
    /[\\[\]\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => ESCAPES[character] ?? asUnicodeEscape(character),
  );
}

/** `[UTC time] [OP] [agent] details`, on one line whatever its parts hold. */
export function asLine(event: EventView): string {
  const { seq, at, type, agentName, summary, actor, channel, reason, operationId, data } = event;
  const kind = KINDS[type] ?? (/\.(failed|refused)$/.test(type) ? "FAILURE" : "STATUS_CHANGE");
  const facts = Object.entries({
    by: actor.name,
    channel,
    reason,
    operation: operationId,
    request: data.requestId,
    seq,
    agent: event.agentId,
    demo: event.demo || null,
    verb: event.verb,
    outcome: event.outcome,
    ...tableFieldsOf(event),
  })
    .filter(([, value]) => value !== null && value !== undefined)
    .map(
      ([key, value]) =>
        `${key}=${/^[\w.-]+$/.test(String(value)) ? value : `"${escaped(String(value)).replaceAll('"', '\\"')}"`}`,
    );
  return `[${at}] [${kind}] [${escaped(agentName ?? "-")}] ${type}: ${escaped(summary)} ${facts.join(" ")}\n`;
}
