import { type Claim, hostShellOf, rootsOf, shellAsAgent } from "./claim";
import { hasBecomeHost } from "./hosts";
import { commandLineOf, inspector, lookUp } from "./inspector";
import { foregroundJobOf, isAtPrompt } from "./shells";
import type { ProcessTable } from "./table";
import { idOf, type KnownClis, keyOf, type ProcessId, type ProcessInfo, type TerminalUse } from "./types";

/**
 * Tracks an adopted agent's jobs. A command line typed at a shell may start one job after another, and no process holds
 * its text, so jobs count as the agent's until the shell returns to its prompt.
 */
export interface JobState {
  /** Its topmost processes now. None between the rounds of a loop. */
  roots: ProcessId[];
  /** The agent has ended. Whatever the shell runs from now on is the user's. */
  isOver: boolean;
  isLoop: boolean;
  /** A stop has begun, so its roots stay its own until they are gone. */
  isStopping?: boolean;
  /** The shell's terminal counters when the agent was last seen in the foreground. */
  use: TerminalUse | null;
}

interface JobContext {
  claim: Claim;
  clis: KnownClis;
  /** The previous scan was a moment ago. */
  isRecent: boolean;
}

export function initialJobState(claim: Claim): JobState {
  const shell = hostShellOf(claim);
  const use = shell && claim.roots ? inspector().terminalUse(shell.pid) : null;
  return { roots: rootsOf(claim), isOver: false, isLoop: claim.loop === "shown", use };
}

/**
 * A shell must print a prompt and read its terminal to take a new line, so an unchanged counter means the same line.
 */
function isSameLine(before: TerminalUse, now: TerminalUse): boolean {
  const keys = ["reads", "writes", "inputAt"] as const;
  return keys.some((key) => before[key] !== null && before[key] === now[key]);
}

/** Null if the job has ended since the scan, because the shell may then have printed its prompt already. */
function useDuringJob(shell: ProcessInfo): TerminalUse | null {
  const use = inspector().terminalUse(shell.pid);
  return lookUp(shell)?.foregroundGroupId === shell.foregroundGroupId ? use : null;
}

function afterJob(table: ProcessTable, jobState: JobState, shell: ProcessInfo, terms: JobContext): JobState {
  const { claim, clis, isRecent } = terms;
  const over = { ...jobState, roots: [], isOver: true };
  if (!jobState.use) return over;
  const use = inspector().terminalUse(shell.pid);
  const isSure = isSameLine(jobState.use, use);
  const between = { ...jobState, roots: [], use: isSure ? use : jobState.use };
  const job = foregroundJobOf(table, shell);
  // A loop may wait in one of the shell's own commands, such as `read`. It has then printed no prompt.
  const hasPrinted = use.writes === null || use.writes !== jobState.use.writes;
  const mayRepeat = jobState.isLoop || claim.loop !== undefined;
  if (job.length === 0) return isAtPrompt(table, shell) && (hasPrinted || !mayRepeat) ? over : between;

  const cli = [...job, ...job.flatMap((info) => table.descendantsOf(info))]
    .map(({ pid }) => commandLineOf(pid))
    .find(clis.isAgentCli);
  const isRound = cli
    ? isSure || (isRecent && (jobState.isLoop || clis.isOneOff(cli)))
    : isSure && jobState.isLoop;
  if (isRound) return { ...jobState, roots: job.map(idOf), isLoop: true, use };
  const isWait = mayRepeat && isSure && job.every(({ name }) => name === "sleep");
  if (isWait) return { ...jobState, roots: job.map(idOf), use };
  return mayRepeat && (isSure || (isRecent && (jobState.isLoop || use.reads === null))) ? between : over;
}

/** Updates the job state from a new process table. */
export function advanceJobState(table: ProcessTable, jobState: JobState, terms: JobContext): JobState {
  if (jobState.isOver) return jobState;
  const { claim } = terms;
  const roots = jobState.roots.flatMap((id) => table.find(id) ?? []);
  if (roots.length > 0 && !jobState.isStopping && !jobState.isLoop && claim.main && !shellAsAgent(claim)) {
    const main = table.find(claim.main);
    const isMainRoot = rootsOf(claim).some((root) => claim.main && keyOf(root) === keyOf(claim.main));
    if (main ? !claim.looksLikeHost && hasBecomeHost(table, main) : !isMainRoot)
      return { ...jobState, isOver: true };
  }
  const shellId = hostShellOf(claim);
  const shell = shellId && table.find(shellId);
  if (roots.length === 0)
    return shell ? afterJob(table, jobState, shell, terms) : { ...jobState, roots: [], isOver: true };
  const isInForeground = shell && roots.some(({ groupId }) => groupId === shell.foregroundGroupId);
  // A job that a stop has suspended loses the terminal before it ends.
  if (!isInForeground) return jobState.isStopping ? jobState : { ...jobState, use: null };
  const use = useDuringJob(shell) ?? jobState.use;
  return { ...jobState, use };
}
