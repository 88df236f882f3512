// What Claude Code writes about its background sessions. None of it is documented, so every field may be missing.
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { entriesOf, parseJson } from "@/lib/backends/harnesses/transcripts";
import { readEnd, readIfPresent } from "@/lib/util/files";
import type { ExitStatus } from "../contract";

/** A session's folder, `CONFIG/jobs/ID`. It names the session for good, whatever process runs it. */
export type Job = string;

export const jobIn = (config: string, id: string): Job => path.join(config, "jobs", id);
export const shortIdOf = (job: Job): string => path.basename(job);
export const configOf = (job: Job): string => path.dirname(path.dirname(job));

/** It becomes part of a path and of a command. */
const SHORT_ID = /^\w[\w-]*$/;
const LOG_TAIL_BYTES = 256 * 1024;
const MAX_ROSTERS_KEPT = 50;

const text = z.string().optional().catch(undefined);

const entrySchema = z.object({
  /** The process that holds the session's terminal. */
  pid: z.number(),
  procStart: text,
  ptySock: text,
  startedAt: z.number().catch(0),
  dispatch: z
    .object({ env: z.object({ CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS: text }) })
    .optional()
    .catch(undefined),
});

const rosterSchema = z.object({
  supervisorPid: z.number().catch(0),
  workers: z.record(z.string(), entrySchema.nullable().catch(null)),
});

const stateSchema = z.object({
  state: text,
  detail: text,
  name: text,
  nameSource: text,
  sessionId: text,
  resumeSessionId: text,
  createdAt: text,
  /** Where it was started. */
  cwd: text,
  /** Its transcript, once it has one. */
  linkScanPath: text,
  respawnFlags: z.array(z.string()).catch([]),
});

export type RosterEntry = z.output<typeof entrySchema>;
type JobRecord = z.output<typeof stateSchema>;

/** The sessions that the daemon runs, or means to start again. A daemon that was killed leaves it behind. */
interface Roster {
  daemonPid: number;
  entries: Map<Job, RosterEntry>;
}

const rosters = new Map<string, { stamp: string; roster: Roster }>();

/** Throws if it cannot be understood: that must not look like a daemon with no sessions. */
export function readRoster(config: string): Roster {
  const file = path.join(config, "daemon", "roster.json");
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats) return { daemonPid: 0, entries: new Map() };
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  const known = rosters.get(config);
  if (known?.stamp === stamp) return known.roster;

  const { data } = rosterSchema.safeParse(parseJson(readIfPresent(file)));
  if (!data) throw new Error(`Claude Code's list of background sessions, ${file}, cannot be read.`);
  const entries = Object.entries(data.workers).flatMap(([id, entry]): [Job, RosterEntry][] =>
    entry && SHORT_ID.test(id) ? [[jobIn(config, id), entry]] : [],
  );
  const roster = { daemonPid: data.supervisorPid, entries: new Map(entries) };
  if (rosters.size >= MAX_ROSTERS_KEPT) rosters.clear();
  rosters.set(config, { stamp, roster });
  return roster;
}

/** Null once `claude rm` has removed it. */
export function readJob(job: Job): JobRecord | null {
  return stateSchema.safeParse(parseJson(readIfPresent(path.join(job, "state.json")))).data ?? null;
}

export function conversationOf(record: JobRecord | null): string | undefined {
  return record?.resumeSessionId ?? record?.sessionId;
}

/** Stopped ones too. */
export function jobsIn(config: string): Job[] {
  return entriesOf(path.join(config, "jobs")).filter((job) => SHORT_ID.test(shortIdOf(job)));
}

/** How the daemon's log says that the session's last run ended. It has no such line for one that died with it. */
function outcomeOf(job: Job, since: number): string | undefined {
  const log = readEnd(path.join(configOf(job), "daemon.log"), LOG_TAIL_BYTES)?.toString("utf8") ?? "";
  const line = log.split("\n").findLast((candidate) => candidate.includes(` ${shortIdOf(job)} (`));
  const [, at = "", outcome] = line?.match(/^\[(.+?)\] .* bg settled \S+ \((\w+)/) ?? [];
  return Date.parse(at) >= since ? outcome : undefined;
}

/** How a session that ran at `since` has ended. Null if it died together with its daemon, as in a reboot. */
export function exitOf(job: Job, since: number): ExitStatus | null {
  const { state, detail = "" } = readJob(job) ?? {};
  const outcome = outcomeOf(job, since);
  if (outcome === "done") return { code: 0, signal: null };
  if (outcome === "killed" || state === "stopped") return { code: null, signal: "SIGTERM" };
  if (!outcome) return null;
  const [signal = null] = detail.match(/\bSIG[A-Z]+\b/) ?? [];
  const code = detail.match(/\bexit (\d+)/)?.[1];
  return { code: code && !signal ? Number(code) : null, signal };
}
