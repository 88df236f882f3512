// What was done offline, until the server has taken it into the log. Each command has a file of JSON lines: first what it
// is about to do, and then how that goes. Every line is synced before the signals that it announces.

import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { syncPath } from "@/db/sync-path";
import { lookUp } from "@/lib/backends/processes/inspector";
import type { Home } from "@/lib/config/home";
import { keyBy } from "@/lib/util/collections";

import { CurfewError, messageOf } from "@/lib/util/errors";
import { readIfPresent } from "@/lib/util/files";
import { plainText } from "@/lib/util/parse";

const text = plainText(4000);
const processes = z.array(
  z.object({
    pid: z.int(),
    name: text,
    start: text.optional(),
    signal: text.nullable().optional(),
    memoryBytes: z.number().optional(),
    ports: z.array(z.int()).optional(),
    reason: text.optional(),
  }),
);

const intent = z.object({
  id: z.string().regex(/^batch_[0-9a-f]{16}$/),
  at: z.iso.datetime(),
  verb: z.enum(["force-kill", "pause", "unpause"]),
  user: text,
  reason: text.nullable(),
  writer: z.object({ pid: z.int(), start: z.string() }),
  targets: z.array(z.object({ id: text, runId: text, name: text })),
  /** Set where an agent tried it, and nothing was done. */
  refusedAgentId: text.optional(),
});

const progress = z.object({
  agentId: text,
  /** How it is held or ended. A `gate` touches no process. */
  by: z.enum(["freeze", "thaw", "stop", "gate"]),
  processes,
  /** Absent until it is over. */
  status: z.enum(["succeeded", "failed"]).optional(),
  summary: text.optional(),
  survivors: processes.optional(),
  spared: processes.optional(),
});

export type Intent = z.infer<typeof intent>;
export type Progress = z.infer<typeof progress>;

export interface JournalEntry extends Intent {
  file: string;
  /** The latest for each agent. */
  progress: Map<string, Progress>;
  /** Its command has ended, or died. */
  isOver: boolean;
}

/** The actor of what was done offline: the home's owner, who need not be one of Curfew's people. */
export const HOME_OWNER_ID = "offline";

const END = "end";

/** A command that is still there after this long has hung. */
const HUNG_MS = 300_000;

function parseLine<Value>(schema: z.ZodType<Value>, line = ""): Value | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    // A crash leaves half a line.
    return undefined;
  }
}

/** Returns the function that adds a line. `null` says that the command is over. */
export function openJournal(home: Home, first: Intent): (line: Progress | null) => void {
  // An agent that keeps trying leaves one file.
  const file = path.join(home.journal, `${first.refusedAgentId ?? first.id}.jsonl`);
  try {
    fs.mkdirSync(home.journal, { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.new`, `${JSON.stringify(first)}\n`, { mode: 0o600, flush: true });
    fs.renameSync(`${file}.new`, file);
    for (const folder of [home.journal, home.root]) syncPath(folder);
  } catch (error) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `The journal in ${home.journal} cannot be written (${messageOf(error)}), so nothing was done.`,
      "Free a little space there, and try again.",
    );
  }
  return (line) => fs.appendFileSync(file, `${line ? JSON.stringify(line) : END}\n`, { flush: true });
}

/** Oldest first. `damaged` are the files that do not begin as an entry does. */
export function readJournal(home: Home): { entries: JournalEntry[]; damaged: string[] } {
  const names = fs.existsSync(home.journal) ? fs.readdirSync(home.journal) : [];
  const [entries, damaged]: [JournalEntry[], string[]] = [[], []];
  for (const file of names
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => path.join(home.journal, name))) {
    const content = readIfPresent(file);
    if (content === null) continue;
    const first = parseLine(intent, content.split("\n", 1)[0]);
    if (!first) {
      damaged.push(file);
      continue;
    }
    const hasLeft = !lookUp(first.writer) || Date.now() - Date.parse(first.at) > HUNG_MS;
    // It may have added lines just before it left.
    const lines = ((hasLeft ? readIfPresent(file) : null) ?? content).split("\n").slice(1);
    const steps = lines.flatMap((line) => parseLine(progress, line) ?? []);
    entries.push({
      ...first,
      file,
      progress: keyBy(steps, ({ agentId }) => agentId),
      isOver: hasLeft || lines.includes(END),
    });
  }
  return { entries: entries.sort((a, b) => a.at.localeCompare(b.at)), damaged };
}

/** What has happened to this run is about to be taken into the log, so it is nobody else's doing. */
export function isInJournal(home: Home, runId: string): boolean {
  return readJournal(home).entries.some(({ targets }) => targets.some((target) => target.runId === runId));
}
