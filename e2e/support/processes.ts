import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

// What the kernel says, read without any of Curfew's code.

export function stateOf(pid: number | string) {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.charAt(stat.lastIndexOf(")") + 2);
  } catch {
    return "X";
  }
}

export const isAlive = (pid: number | string) => !"XZ".includes(stateOf(pid));

export function commandLineOf(pid: number) {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  } catch {
    return [];
  }
}

function startOf(pid: number) {
  try {
    return Number(fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[19]);
  } catch {
    return Number.MAX_SAFE_INTEGER;
  }
}

/** The live processes that work in or under a directory, less the git that Curfew runs there. Oldest first, as pids wrap. */
export function pidsIn(directory: string) {
  return fs
    .readdirSync("/proc")
    .filter((entry) => {
      try {
        const isInside =
          /^\d+$/.test(entry) && `${fs.readlinkSync(`/proc/${entry}/cwd`)}/`.startsWith(`${directory}/`);
        return isInside && isAlive(entry) && fs.readFileSync(`/proc/${entry}/comm`, "utf8") !== "git\n";
      } catch {
        return false;
      }
    })
    .map((entry) => ({ pid: Number(entry), start: startOf(Number(entry)) }))
    .sort((a, b) => a.start - b.start)
    .map(({ pid }) => pid);
}

export function signal(pid: number, name: NodeJS.Signals) {
  if (!(pid > 1)) throw new Error(`Refusing to signal pid ${pid}.`);
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** It looks less often as it waits, because looking takes the processor from what it waits for. */
export async function until<T>(look: () => T | Promise<T>, timeoutMs = 30_000, longestPauseMs = 200) {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 25; Date.now() < deadline; pause = Math.min(pause * 1.5, longestPauseMs)) {
    const result = await look();
    if (result) return result;
    await sleep(pause);
  }
  throw new Error(`Timed out waiting for ${look}`);
}

function countOf(directory: string) {
  return fs.existsSync(`${directory}.count`) ? fs.statSync(`${directory}.count`).size : 0;
}

export async function untilCounting(directory: string) {
  const before = countOf(directory);
  return until(() => countOf(directory) > before);
}

/** A running counter writes about twelve times in this span. */
export async function holdsStill(directory: string) {
  const before = countOf(directory);
  await sleep(700);
  return countOf(directory) === before;
}

/** The folder of this process's cgroup v2, if there is one. */
export function ownCgroup() {
  const mount = fs.readFileSync("/proc/mounts", "utf8").match(/^\S+ (\S+) cgroup2 /m)?.[1];
  const position = fs.readFileSync("/proc/self/cgroup", "utf8").match(/^0::(.*)$/m)?.[1];
  return mount && position && fs.existsSync(mount + position) ? mount + position : null;
}
