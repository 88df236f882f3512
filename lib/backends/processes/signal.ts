import { errnoOf } from "@/lib/util/errors";
import { inspector, lookUp } from "./inspector";
import { type Inspector, keyOf, type ProcessId } from "./types";

export type Signal = "SIGTERM" | "SIGKILL" | "SIGSTOP" | "SIGCONT" | "SIGHUP" | "SIGINT" | "SIGUSR1";
export type Delivery = "sent" | "gone" | "protected" | "denied";

const ownLineages = new Map<Inspector, Set<string>>();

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
  return !Number.isInteger(target.pid) || target.pid <= 1 || ownLineage.has(keyOf(target));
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
