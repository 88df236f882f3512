import path from "node:path";
import { readIfPresent } from "@/lib/util/files";
import { hasOption, optionValue, withOptions, withoutOptions } from "./arguments";
import { findInput, SYNTAX } from "./claude-interface";
import type { Conversation, PermissionModes, Place, Signal, Site } from "./harness";
import { footerOf } from "./screen";
import { entriesOf, firstStored, followRecords, homeOf, parseJson } from "./transcripts";
import { isLinkedWorkTree, workTreeOf } from "./work-tree";

// What Claude Code's files and screen say of a session.

interface SessionFile {
  sessionId: string;
  procStart: string;
  status: string;
  entrypoint: string;
  startedAt: number;
  promptedAt: number;
  name: string;
  nameSource: string;
  jobId: string;
}

interface TranscriptRecord {
  type: string;
  timestamp: string;
  isSidechain: boolean;
  cwd: unknown;
  permissionMode: unknown;
  worktreeSession: { worktreePath?: unknown } | null;
}

const ACTIVITIES: Record<string, Signal["activity"]> = { busy: "working", idle: "idle", waiting: "waiting" };

export function configFolder(site: Pick<Site, "directory" | "env">): string {
  return path.resolve(site.directory, site.env.CLAUDE_CONFIG_DIR || path.join(homeOf(site), ".claude"));
}

export function projectFolder(site: Site): string {
  return path.join(configFolder(site), "projects", site.directory.replace(/[^a-zA-Z0-9]/g, "-"));
}

export function findTranscript(site: Site, { id, file }: Conversation): Conversation | null {
  const inFolder = (folder: string): string => path.join(folder, `${id}.jsonl`);
  return (
    firstStored(id, [file, inFolder(projectFolder(site))]) ??
    firstStored(id, entriesOf(path.join(configFolder(site), "projects")).map(inFolder))
  );
}

/** Claude Code keeps a file for each of its processes, with the conversation that is open and its state. */
function sessionFileOf(site: Site): Partial<SessionFile> | null {
  for (const { pid, start } of site.processes) {
    const session = parseJson<SessionFile>(
      readIfPresent(path.join(configFolder(site), "sessions", `${pid}.json`)),
    );
    // A killed process leaves its file behind, and its pid may be reused.
    const ticks = start.match(/^\w+:(\d+)$/)?.[1];
    const isStale = ticks && session?.procStart && session.procStart !== ticks;
    if (typeof session?.sessionId === "string" && !isStale) return session;
  }
  return null;
}

/** A background session gets its name from the daemon, whose record says who chose it. */
function givenNameOf(site: Site, session: Partial<SessionFile>): string | undefined {
  const job = session.jobId && path.join(configFolder(site), "jobs", String(session.jobId), "state.json");
  const { name, nameSource } = (job && parseJson<SessionFile>(readIfPresent(job))) || session;
  return nameSource === "user" ? String(name) : undefined;
}

export function readSignal(site: Site): Signal | null {
  const session = sessionFileOf(site);
  if (!session?.sessionId) return null;
  return {
    activity: ACTIVITIES[session.status ?? ""] ?? null,
    evidence: `Claude Code says that it is ${ACTIVITIES[session.status ?? ""] ?? session.status}.`,
    conversation: { id: session.sessionId, file: null },
    hasMessages: Boolean(session.promptedAt),
    isOneOff: session.entrypoint === "sdk-cli",
    givenName: givenNameOf(site, session),
  };
}

const lastShellDirectory = followRecords(
  /"cwd"/,
  ({ cwd, isSidechain, timestamp }: Partial<TranscriptRecord>) =>
    typeof cwd === "string" && !isSidechain ? { cwd, at: Date.parse(timestamp ?? "") } : undefined,
);

const lastOwnWorkTree = followRecords(
  /"worktree-state"/,
  ({ type, worktreeSession }: Partial<TranscriptRecord>) =>
    type === "worktree-state" ? { path: worktreeSession?.worktreePath } : undefined,
);

export const place: Place = {
  options: ["-w", "--worktree", "--tmux"],
  // Its process follows --worktree and /cd. A `cd` in its shell tool shows only in the transcript.
  read(site, { conversation }) {
    const last = lastShellDirectory(conversation && findTranscript(site, conversation)?.file);
    const isOfThisRun = last && last.at >= (sessionFileOf(site)?.startedAt ?? site.since);
    const tree = isOfThisRun ? workTreeOf(last.cwd) : null;
    if (isLinkedWorkTree(tree) && tree !== workTreeOf(site.directory)) return tree;
    return site.processes.length > 0 ? site.directory : null;
  },
  // Claude Code re-enters its own work tree on resume, so it starts in the launch directory and relative paths still
  // work.
  enter({ args, directory: launchDirectory }, directory, resumed) {
    const tree = workTreeOf(directory);
    return {
      args,
      directory: !tree || lastOwnWorkTree(resumed?.file)?.path === tree ? launchDirectory : directory,
    };
  },
};

const BYPASS = "bypassPermissions";
const SKIP_PERMISSIONS = "--dangerously-skip-permissions";

/** From the fewest rights to the most, each with the footer text that shows it. */
const MODES: [mode: string, footer: RegExp][] = [
  ["plan", /plan mode on/],
  ["dontAsk", /don.t ask on/],
  ["default", /manual mode on|^\s*\? for shortcuts/],
  ["acceptEdits", /accept edits on/],
  ["auto", /auto mode on/],
  [BYPASS, /bypass permissions on/],
];

const rankOf = (mode: unknown): number => MODES.findIndex(([name]) => name === mode);

const lastMode = followRecords(
  /"permissionMode"/,
  ({ permissionMode, isSidechain, timestamp }: Partial<TranscriptRecord>) =>
    rankOf(permissionMode) >= 0 && !isSidechain && timestamp ? String(permissionMode) : undefined,
);

function modeOfArguments(args: string[]): string {
  const mode = hasOption(args, SKIP_PERMISSIONS) ? BYPASS : optionValue(args, "--permission-mode");
  return mode && rankOf(mode) >= 0 ? mode : "default";
}

export const permissions: PermissionModes = {
  // The footer changes at once and the transcript only at the next prompt, so the transcript is the fallback.
  read({ site, conversation, screen }) {
    const footer = footerOf(findInput, screen);
    const shown = MODES.find(([, words]) => footer.some((row) => words.test(row)))?.[0];
    const mode =
      shown ??
      (screen === null && site?.processes.length && conversation
        ? lastMode(findTranscript(site, conversation)?.file)
        : undefined);
    return mode ? { mode } : null;
  },
  apply(args, { mode = "default" }) {
    // Curfew never turns permission checks off: only the agent's own command or settings may.
    if (mode === BYPASS && !hasOption(args, "--allow-dangerously-skip-permissions")) return args;
    return withOptions(withoutOptions(args, SYNTAX, [SKIP_PERMISSIONS, "--permission-mode"]), [
      "--permission-mode",
      mode,
    ]);
  },
  exceeds: (args, { mode }) => rankOf(modeOfArguments(args)) > rankOf(mode),
};
