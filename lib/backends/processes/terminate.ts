import { pollUntil } from "@/lib/util/wait";
import { type Look, stopAll } from "./freeze";
import { lookUp } from "./inspector";
import type { Owned } from "./ownership";
import { type Signal, sendSignal } from "./signal";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

export interface Termination {
  look: Look;
  /** Null skips SIGTERM. */
  graceMs: number | null;
  /** Interactive shells among its members. They ignore SIGTERM, and end on SIGHUP. */
  shells: ProcessId[];
  /** The shell that it was typed into, which would answer a stopped job by starting the next. */
  hostShell?: ProcessId;
  abort: AbortSignal;
  /** Awaited before each round of signals, so that the caller can record the targets first. */
  beforeSignal(targets: ProcessInfo[], signal: Signal): Promise<void>;
}

const KILL_TIMEOUT_MS = 5000;
const HELPER_EXIT_MS = 1000;
const DYING_MS = 100;

/** Watching these few is far cheaper than scanning the machine, which then only has to confirm it. */
async function whileDying(processes: ProcessId[], signal: AbortSignal): Promise<void> {
  await pollUntil(() => !processes.some(lookUp), { timeoutMs: DYING_MS, firstPauseMs: 1, signal });
}

/**
 * Processes that appear during the grace period may be cleaning up, so they are not signalled until the earlier ones
 * have gone.
 */
async function askToEnd({ look, shells, abort, beforeSignal }: Termination, graceMs: number): Promise<void> {
  const isShell = (member: ProcessInfo): boolean => shells.some((shell) => keyOf(member) === keyOf(shell));
  const asked = new Set<string>();

  async function ask(targets: ProcessInfo[], signal: Signal): Promise<void> {
    if (targets.length === 0) return;
    await beforeSignal(targets, signal);
    for (const target of targets) {
      asked.add(keyOf(target));
      sendSignal(target, signal);
    }
    // After the signal, so that a stopped process wakes with it already pending.
    for (const target of targets) sendSignal(target, "SIGCONT");
  }

  await pollUntil(
    async () => {
      const { members, helpers, cgroup } = await look();
      if (members.some((member) => asked.has(keyOf(member)))) return false;
      const programs = members.filter((member) => !isShell(member));
      // The shell goes second: its hang-up would cut short the programs' own clean-up.
      const shouldHangUp = asked.size > 0 || programs.length === 0;
      await ask(programs, "SIGTERM");
      if (shouldHangUp) await ask(members.filter(isShell), "SIGHUP");
      // For the same reason, the cgroup is thawed after the signals.
      cgroup?.setFrozen(false);
      if (members.length > 0) await whileDying([...members, ...helpers], abort);
      return members.length === 0;
    },
    { timeoutMs: graceMs, signal: abort, firstPauseMs: 1 },
  );
}

/** Two processes that restart each other outrun a plain kill, so all are stopped before any is killed. */
async function killAll({ look, hostShell, abort, beforeSignal }: Termination): Promise<Owned | null> {
  const recorded = new Set<string>();
  return pollUntil(
    async () => {
      const owned = await stopAll(look, 200, hostShell);
      const { members, helpers, cgroup } = owned;
      const fresh = members.filter((member) => !recorded.has(keyOf(member)));
      if (fresh.length > 0) await beforeSignal(fresh, "SIGKILL");
      for (const member of members) {
        recorded.add(keyOf(member));
        sendSignal(member, "SIGKILL");
      }
      cgroup?.setFrozen(false);
      if (members.length === 0) return cgroup?.state()?.populated ? null : owned;
      await whileDying([...members, ...helpers], abort);
      return null;
    },
    { timeoutMs: KILL_TIMEOUT_MS, signal: abort, firstPauseMs: 1 },
  );
}

/** The wrapper gets a moment to write the exit status, and the recorder the last output. */
async function endHelpers(look: Look): Promise<void> {
  const areGone = async (): Promise<boolean> => (await look()).helpers.length === 0;
  if (await pollUntil(areGone, { timeoutMs: HELPER_EXIT_MS })) return;
  for (const helper of (await look()).helpers) sendSignal(helper, "SIGKILL");
  await pollUntil(areGone, { timeoutMs: HELPER_EXIT_MS });
}

/** Ends everything that `look` finds, and returns what a final scan still found. */
export async function terminate(termination: Termination): Promise<Owned> {
  const { look, graceMs } = termination;
  if (graceMs !== null) await askToEnd(termination, graceMs);
  const left = await killAll(termination);
  if (left?.helpers.length === 0) return left;
  if ((await look()).members.length === 0) await endHelpers(look);
  return look();
}
