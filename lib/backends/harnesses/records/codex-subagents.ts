import path from "node:path";
import { DAY_MS } from "@/lib/util/clock";
import { entriesOf, headOf, modifiedAt } from "../transcripts";
import type { Subagent } from "./entries";

// Codex keeps a subagent's transcript among all the others, in a folder for the day. Its header names its parent.

interface Child extends Subagent {
  file: string;
  parent: string;
}

interface Folder {
  changedAt: number;
  /** By file. Null for a conversation that is nobody's subagent. */
  headers: Map<string, Child | null>;
}

const THREAD = /([0-9a-f-]{36})\.jsonl$/;
const MAX_DAYS = 31;
const MAX_FOLDERS = 2000;

/** A folder's time can be too coarse to show a second change that follows the first closely. */
const SETTLED_MS = 2000;

const folders = new Map<string, Folder>();

function childOf(file: string, head: string): Child | null {
  const field = (name: string): string | undefined => head.match(new RegExp(`"${name}":"([^"]+)"`))?.[1];
  const [id, parent] = [file.match(THREAD)?.[1], field("parent_thread_id")];
  if (!id || !parent || !head.includes('"subagent"')) return null;
  return { id, parent, file, name: field("agent_nickname") ?? field("agent_role") ?? id };
}

function childrenIn(folder: string): Child[] {
  const changedAt = modifiedAt(folder);
  if (!changedAt) return [];
  if (folders.size >= MAX_FOLDERS) folders.clear();
  const known = folders.get(folder) ?? { changedAt: 0, headers: new Map() };
  folders.set(folder, known);
  if (known.changedAt !== changedAt) {
    for (const file of entriesOf(folder)) {
      const head = known.headers.has(file) ? "" : headOf(file);
      if (head) known.headers.set(file, childOf(file, head.split("\n")[0] ?? ""));
    }
    if (Date.now() - changedAt > SETTLED_MS) known.changedAt = changedAt;
  }
  return [...known.headers.values()].filter((child) => child !== null);
}

/** The conversation's own folder, and those of the days since, which are named in local time. */
function foldersSince(file: string): string[] {
  const root = path.resolve(file, "../../../..");
  const own = path.dirname(file);
  const later: string[] = [];
  for (let days = -1; days < MAX_DAYS; days++) {
    const folder = path.join(
      root,
      new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10).replaceAll("-", "/"),
    );
    if (folder <= own) break;
    later.push(folder);
  }
  return [own, ...later];
}

export function subagentsOf(file: string): Child[] {
  const all = foldersSince(file).flatMap(childrenIn);
  const found = new Set<Child>();
  const parents = new Set([file.match(THREAD)?.[1]]);
  for (const parent of parents)
    for (const child of all.filter((one) => one.parent === parent)) {
      found.add(child);
      parents.add(child.id);
    }
  return [...found];
}
