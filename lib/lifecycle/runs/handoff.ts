import fs from "node:fs";
import path from "node:path";
import type { AgentRow } from "@/db/schema";
import type { StoredConversation } from "@/db/types";
import type { Conversation, TranscriptMessage } from "@/lib/backends/harnesses/harness";
import { outputOf } from "@/lib/backends/harnesses/screen";
import { entriesOf, modifiedAt } from "@/lib/backends/harnesses/transcripts";
import type { Home } from "@/lib/config/home";
import { BRIEFING_OPENING } from "@/lib/model/task";
import type { Runtime } from "@/lib/runtime/runtime";
import { settleOutput } from "@/lib/util/terminal-text";
import { diskOf } from "./disk";
import { driverOf } from "./driver";
import { siteOf } from "./resume-plan";

const MAX_HANDOFF_BYTES = 256 * 1024;

export function handoffFolder(home: Home, agentId: string): string {
  return path.join(home.handoffs, agentId);
}

/** Where an agent that is not on this machine writes its handoff. */
export function remoteHandoffFolder(agentId: string): string {
  return `/tmp/curfew-handoff-${agentId}`;
}

/** Where this agent can write a handoff, and the way to read it. Null if it can only reply with one. */
export function handoffPlace(
  runtime: Runtime,
  agent: AgentRow,
): { folder: string; read(file: string): Promise<string | null> } | null {
  const disk = diskOf(runtime, agent);
  if (!disk.readFile) {
    const folder = handoffFolder(runtime.home, agent.id);
    return fs.existsSync(folder) ? { folder, read: async (file) => readHandoffFile(file) } : null;
  }
  if (agent.adopted || !runtime.harnesses.of(agent).writesHandoff) return null;
  const read = async (file: string): Promise<string | null> =>
    settleOutput((await disk.readFile?.(file, MAX_HANDOFF_BYTES)) ?? "").trim() || null;
  return { folder: remoteHandoffFolder(agent.id), read };
}

/** The agent wrote it, so it may be a link or a pipe instead of a file. */
function readHandoffFile(file: string): string | null {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isFile()) return null;
  const descriptor = fs.openSync(
    file,
    fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK,
  );
  const buffer = Buffer.alloc(MAX_HANDOFF_BYTES);
  const length = fs.readSync(descriptor, buffer);
  fs.closeSync(descriptor);
  return settleOutput(buffer.toString("utf8", 0, length)).trim() || null;
}

interface Exchange {
  /** The conversation in which Curfew's message was found, which proves that it is this agent's. */
  conversation: StoredConversation | null;
  reply: string | null;
}

function replyIn(messages: TranscriptMessage[], tag: string): string | null | undefined {
  const asked = messages.findLastIndex(({ role, text }) => role === "user" && text.includes(tag));
  if (asked === -1) return undefined;
  return messages.slice(asked + 1).findLast(({ role }) => role === "assistant")?.text ?? null;
}

/** If Curfew's message has scrolled away, everything on screen came after it. */
function replyOnScreen(lines: string[], tag: string): string | null {
  const asked = lines.findIndex((line, index) =>
    `${lines[index - 1] ?? ""}${line}`.replace(/\s/g, "").includes(tag),
  );
  return lines.slice(asked + 1).join("\n") || null;
}

/** Finds the message that ends with `tag`, and the reply: in a transcript if there is one, else on screen. */
export async function findExchange(
  runtime: Runtime,
  agent: AgentRow,
  tag: string,
  screen: string,
): Promise<Exchange> {
  const harness = runtime.harnesses.of(agent);
  const conversations = driverOf(runtime, agent).isLocal ? harness.conversations : undefined;
  const site = siteOf(runtime, agent);
  const { id, file = null } = runtime.vitals.of(agent).signal?.conversation ?? agent.conversation ?? {};
  const known = id ? await conversations?.find(site, { id, file }) : null;

  async function lookIn(candidates: Conversation[]): Promise<Exchange | null> {
    for (const conversation of candidates) {
      const reply = replyIn((await conversations?.read?.(site, conversation)) ?? [], tag);
      if (reply !== undefined)
        return { conversation: { ...conversation, hasMessages: true }, reply: reply && settleOutput(reply) };
    }
    return null;
  }

  const found =
    (await lookIn(known ? [known] : [])) ?? (await lookIn((await conversations?.recent(site)) ?? []));
  return found ?? { conversation: null, reply: replyOnScreen(outputOf(harness, screen), tag) };
}

/** A new conversation's first message. */
export function briefingFrom(handoff: string): string {
  return `${BRIEFING_OPENING} This is its handoff.\n\n${handoff}`;
}

/** A handoff that was written but not collected, because its step was cut short. */
export function uncollectedHandoff(home: Home, agentId: string): string | null {
  const [newest] = entriesOf(handoffFolder(home, agentId)).sort((a, b) => modifiedAt(b) - modifiedAt(a));
  return newest ? readHandoffFile(newest) : null;
}
