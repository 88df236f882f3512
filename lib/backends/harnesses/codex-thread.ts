// Which conversation a Codex shows when its daemon, and not its own process, holds the transcript.

import path from "node:path";
import { keyBy } from "@/lib/util/collections";
import { withoutColour } from "@/lib/util/terminal-text";
import { findInput } from "./codex-interface";
import { codexHome, mayBeOwnDirectory } from "./codex-session";
import type { Conversation, Site } from "./harness";
import { footerOf } from "./screen";
import { entriesOf, headOf, lastRecords } from "./transcripts";

interface NameRecord {
  id: string;
  thread_name: string;
  updated_at: string;
}

const TAIL_BYTES = 128 * 1024;
const MAX_FILES_KEPT = 2000;

/** Codex titles a conversation by itself within this long of the first prompt. */
const OWN_TITLE_MS = 60_000;

const filesById = new Map<string, string>();

/** They are kept in folders by year, month and day. */
export function allRollouts(site: Site): string[] {
  const sessions = path.join(codexHome(site), "sessions");
  return entriesOf(sessions).flatMap(entriesOf).flatMap(entriesOf).flatMap(entriesOf);
}

function rolloutOf(site: Site, id: string): string | undefined {
  if (filesById.size > MAX_FILES_KEPT) filesById.clear();
  const file = filesById.get(id) ?? allRollouts(site).find((name) => name.endsWith(`-${id}.jsonl`));
  if (file) filesById.set(id, file);
  return file;
}

/** By conversation id: the name that it has now. */
function latestNames(site: Site): Map<string | undefined, Partial<NameRecord>> {
  const records = lastRecords<NameRecord>(path.join(codexHome(site), "session_index.jsonl"), TAIL_BYTES);
  return keyBy(records, ({ id }) => id);
}

/** A narrow window cuts a text short, and marks that. */
function isShownAs(text: unknown, shown: string): boolean {
  if (typeof text !== "string") return false;
  return shown.endsWith("…") ? shown.length > 1 && text.startsWith(shown.slice(0, -1)) : text === shown;
}

function namedInFooter(site: Site, screen: string): (string | undefined)[] {
  const [, shown] = footerOf(findInput, screen)[0]?.match(/ · [~/].*? · (.*\S)/) ?? [];
  if (!shown) return [];
  return [...latestNames(site).values()]
    .filter(({ thread_name }) => isShownAs(thread_name, shown))
    .map(({ id }) => id);
}

function promptedOnScreen(site: Site, screen: string): (string | undefined)[] {
  const above = withoutColour(screen)
    .split("\n")
    .slice(0, findInput(screen)?.row ?? 0);
  const shown = above
    .findLast((row) => row.startsWith("› "))
    ?.slice(2)
    .trim();
  if (!shown) return [];
  return lastRecords<{ session_id: string; text: string }>(
    path.join(codexHome(site), "history.jsonl"),
    TAIL_BYTES,
  )
    .filter(({ text }) => typeof text === "string" && text.startsWith(shown))
    .map(({ session_id }) => session_id);
}

/** The one open conversation in its directory that has the name in its footer, or else its last prompt. */
export function conversationOnScreen(site: Site, screen: string): Conversation | undefined {
  const open = entriesOf(path.join(codexHome(site), "thread-writer-locks")).map((file) =>
    path.basename(file, ".lock"),
  );
  const among = (ids: (string | undefined)[]): Conversation[] =>
    open
      .filter((id) => ids.includes(id))
      .flatMap((id) => {
        const file = rolloutOf(site, id);
        return file && mayBeOwnDirectory(site, file) ? [{ id, file }] : [];
      });
  const named = among(namedInFooter(site, screen));
  if (named.length === 1) return named[0];
  const prompted = among(promptedOnScreen(site, screen)).filter(
    ({ id }) => named.length === 0 || named.some((other) => other.id === id),
  );
  return prompted.length === 1 ? prompted[0] : undefined;
}

/** Codex does not record who chose a name, so one counts as a person's only if it came when Codex gives none. */
export function givenNameOf(site: Site, { id, file }: Conversation): string | undefined {
  const { thread_name: name, updated_at: at = "" } = latestNames(site).get(id) ?? {};
  const firstPromptAt = Date.parse(headOf(file ?? "").match(/"timestamp":"([^"]+)"/)?.[1] ?? "");
  const afterPromptMs = Date.parse(at) - firstPromptAt;
  return typeof name === "string" && (afterPromptMs < -1000 || afterPromptMs > OWN_TITLE_MS)
    ? name
    : undefined;
}
