import { errnoOf } from "@/lib/util/errors";
import { inspector, lineageOf, lookUp } from "./inspector";
import { type Inspector, keyOf, type ProcessId } from "./types";

export type Signal = "SIGTERM" | "SIGKILL" | "SIGSTOP" | "SIGCONT" | "SIGHUP" | "SIGINT" | "SIGUSR1";
type Delivery = "sent" | "gone" | "protected" | "denied";

const ownLineages = new Map<Inspector, Set<string>>();

const server = { key: "", lineage: new Set<string>() };

/** For a command that acts in place of a server that has hung: that server counts as Curfew itself too. */
export function protectServer(id: ProcessId): void {
  if (lookUp(id)) Object.assign(server, { key: keyOf(id), lineage: new Set(lineageOf(id.pid).map(keyOf)) });
}

export function isCurfewItself(target: ProcessId): boolean {
  return target.pid === process.pid || keyOf(target) === server.key;
}

/** Pid 1, a pid that would address a group or every process, Curfew itself, or an ancestor of it. */
export function isProtected(target: ProcessId): boolean {
  // A process can only be re-parented to one of its ancestors, so this set never gains a member.
  let ownLineage = ownLineages.get(inspector());
  if (!ownLineage) {
    ownLineage = new Set();
    for (let info = inspector().read(process.pid); info; info = inspector().read(info.parentPid)) {
      ownLineage.add(keyOf(info));
    }
    ownLineages.set(inspector(), ownLineage);
  }
  const key = keyOf(target);
  return !Number.isInteger(target.pid) || target.pid <= 1 || ownLineage.has(key) || server.lineage.has(key);
}

/** The only function that signals an agent's process. It checks the start time at the last moment. */
export function sendSignal(target: ProcessId, signal: Signal): Delivery {
  if (isProtected(target)) return "protected";
  if (!lookUp(target)) return "gone";
  try {
    process.kill(target.pid, signal);
    return "sent";
  } catch (error) {
    if (errnoOf(error) === "ESRCH") return "gone";
    if (errnoOf(error) === "EPERM") return "denied";
    throw error;
  }
}

/** Only a hint: signal 0 also succeeds for a reused pid or a zombie. */
export function isPidInUse(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) !== "ESRCH";
  }
}
