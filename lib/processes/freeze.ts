import { setTimeout as sleep } from "node:timers/promises";
import { pollUntil } from "@/lib/util/wait";
import type { Owned } from "./ownership";
import { sendSignal } from "./signal";
import type { ProcessInfo } from "./types";

export type Look = () => Promise<Owned>;

/** Long enough for tmux or a watchdog to answer a stop with SIGCONT. */
const HOLD_CHECK_MS = 300;

/** A process inside an uninterruptible call, such as a parent in vfork, stops before it runs again. */
export function isHeld(info: ProcessInfo): boolean {
  return info.state === "stopped" || info.state === "uninterruptible";
}

/** Stops every member, looking again until a scan finds none that could still have forked. */
export async function stopAll(look: Look, timeoutMs: number): Promise<ProcessInfo[]> {
  let members: ProcessInfo[] = [];
  await pollUntil(
    async () => {
      ({ members } = await look());
      for (const member of members) if (member.state !== "stopped") sendSignal(member, "SIGSTOP");
      return members.every(isHeld);
    },
    { timeoutMs },
  );
  return members;
}

export async function thaw(look: Look): Promise<ProcessInfo[]> {
  const { members } = await look();
  // Children first, so that a parent does not wake to find its child stopped.
  for (const member of members.toReversed()) sendSignal(member, "SIGCONT");
  return members;
}

/** Stops every member and checks that it lasts. If it does not, all are let go: half a freeze is worse. */
export async function freeze(look: Look): Promise<{ held: ProcessInfo[]; escaped: ProcessInfo[] }> {
  const before = new Map((await stopAll(look, 2000)).map((member) => [member.pid, member]));
  await sleep(HOLD_CHECK_MS);
  const { members } = await look();
  const escaped = members.filter((member) => !isHeld(member) || !before.has(member.pid));
  if (escaped.length === 0) return { held: members, escaped };
  await thaw(look);
  return { held: [], escaped };
}
