import { setTimeout as sleep } from "node:timers/promises";
import { pollUntil } from "@/lib/util/wait";
import type { Cgroup } from "./cgroup";
import { lookUp } from "./inspector";
import type { Owned } from "./ownership";
import { sendSignal } from "./signal";
import type { ProcessId, ProcessInfo } from "./types";

export type Look = () => Promise<Owned>;

/** Long enough for tmux or a watchdog to answer a stop with SIGCONT. */
const HOLD_CHECK_MS = 300;
const CGROUP_TRIES = 10;

/** A process inside an uninterruptible call, such as a parent in vfork, stops before it runs again. */
export function isHeld(info: ProcessInfo): boolean {
  return info.state === "stopped" || info.state === "uninterruptible";
}

/** Moves the processes that are not the agent's out of the cgroup, then freezes it. Curfew itself could be one. */
async function freezeCgroup(cgroup: Cgroup, { members, guests }: Owned, timeoutMs: number): Promise<boolean> {
  // A loop's later rounds are its shell's children, and so start outside.
  const contained = new Set(cgroup.pids());
  for (const member of members) if (!contained.has(member.pid) && lookUp(member)) cgroup.admit(member.pid);
  if (!guests.every(({ pid }) => cgroup.evict(pid)) || !cgroup.setFrozen(true)) return false;
  return (await pollUntil(() => cgroup.state()?.frozen ?? true, { timeoutMs, firstPauseMs: 1 })) !== null;
}

/** Stops every member but the children of `exceptUnder`, rescanning until none is left that could have forked. */
export async function stopAll(look: Look, timeoutMs: number, exceptUnder?: ProcessId): Promise<Owned> {
  const wanted = ({ members }: Owned): ProcessInfo[] =>
    members.filter(({ parentPid }) => parentPid !== exceptUnder?.pid);
  let owned = await look();
  // Asked of the cgroup, because a process that keeps forking and exiting can stay ahead of any scan.
  const isOccupied = owned.members.length > 0 || owned.cgroup?.state()?.populated;
  // Repeated, to catch processes started meanwhile. The cgroup is preferred: SIGSTOP makes a shell leave its loop.
  for (let tries = 0; owned.cgroup && isOccupied && tries < CGROUP_TRIES; tries++) {
    const isFrozen = await freezeCgroup(owned.cgroup, owned, timeoutMs);
    owned = await look();
    if (!isFrozen || wanted(owned).every(isHeld)) break;
  }
  await pollUntil(
    async () => {
      if (wanted(owned).every(isHeld)) return true;
      for (const member of wanted(owned)) if (member.state !== "stopped") sendSignal(member, "SIGSTOP");
      owned = await look();
      return wanted(owned).every(isHeld);
    },
    { timeoutMs },
  );
  return owned;
}

export async function thaw(look: Look): Promise<ProcessInfo[]> {
  (await look()).cgroup?.setFrozen(false);
  const { members } = await look();
  // Children first, so that a parent does not wake to find its child stopped.
  for (const member of members.toReversed()) if (isHeld(member)) sendSignal(member, "SIGCONT");
  return members;
}

/**
 * Stops every member and checks that they stay stopped. If not, it thaws them all: half a freeze is worse than none.
 */
export async function freeze(look: Look): Promise<{ held: ProcessInfo[]; escaped: ProcessInfo[] }> {
  const before = new Set((await stopAll(look, 2000)).members.map(({ pid }) => pid));
  await sleep(HOLD_CHECK_MS);
  const { members } = await look();
  const escaped = members.filter((member) => !isHeld(member) || !before.has(member.pid));
  if (escaped.length === 0) return { held: members, escaped };
  await thaw(look);
  return { held: [], escaped };
}
