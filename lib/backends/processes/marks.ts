import { sha256 } from "@/lib/util/ids";

/** Set to `AGENT_ID/RUN_ID` for a spawned agent, and inherited by what it starts. */
export const MARKER_VARIABLE = "CURFEW_OWNER";

/** Claude Code sets it for whatever a background session starts. */
export const JOB_VARIABLE = "CLAUDE_JOB_DIR";

/** What a process inherited from whoever started it. Each is empty where it has none. */
export interface Marks {
  marker: string;
  /** Its hard limit on file locks; see `lockLimitFor`. */
  lockLimit: string;
  /** The pid of the tmux or screen server in one of whose terminals it was started. */
  terminalServer: string;
  /** The agent id in its PATH; see `withPathMark`. */
  pathMark: string;
  /** The folder of the background session whose tool started it. */
  job: string;
}

export function marksFrom(env: Record<string, string>, lockLimit = ""): Marks {
  const terminalServer = env.TMUX?.split(",").at(-2) ?? env.STY?.split(".")[0] ?? "";
  const pathMark = env.PATH?.split(":").findLast(isPathMark)?.slice(PATH_MARK_FOLDER.length) ?? "";
  const job = env[JOB_VARIABLE] ?? "";
  return { marker: env[MARKER_VARIABLE] ?? "", lockLimit, terminalServer, pathMark, job };
}

/** A hard limit can only be lowered. So the low bits identify the agent, and the high bits drop for a nested agent. */
export const LOCK_LIMIT_STEP = 2 ** 40;

/**
 * Linux does not enforce the limit on file locks, but passes it on through fork, exec, setsid and
 * `env -i`. So a number that is the agent's alone marks even a daemon that cleared its environment.
 */
export function lockLimitFor(agentId: string): string {
  return String(2 ** 48 + Number.parseInt(sha256(agentId).slice(0, 12), 16));
}

/** The part of a limit that names an agent. */
export function ownerInLockLimit(limit: string): string | undefined {
  return Number(limit) >= LOCK_LIMIT_STEP ? String(Number(limit) % LOCK_LIMIT_STEP) : undefined;
}

const PATH_MARK_FOLDER = "/nonexistent/curfew-owner/";

function isPathMark(entry: string): boolean {
  return entry.startsWith(PATH_MARK_FOLDER);
}

/** Curfew inherits an agent's mark when that agent starts it, and must not pass it on. */
export function withoutPathMarks(searchPath = "/usr/local/bin:/usr/bin:/bin"): string {
  return searchPath
    .split(":")
    .filter((entry) => !isPathMark(entry))
    .join(":");
}

/** Puts the agent's id in PATH, the only variable that tmux passes from a client to a pane that it opens. */
export function withPathMark(searchPath: string | undefined, agentId: string): string {
  return `${withoutPathMarks(searchPath)}:${PATH_MARK_FOLDER}${agentId}`;
}
