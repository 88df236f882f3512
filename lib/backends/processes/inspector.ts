import { procfs } from "./procfs";
import { ps } from "./ps";
import type { Inspector, ProcessId, ProcessInfo } from "./types";

/** `/proc` on Linux and `ps` elsewhere. The variable lets `ps` be tried where there is a `/proc`. */
export function inspector(): Inspector {
  return process.platform === "linux" && process.env.CURFEW_INSPECTOR !== "ps" ? procfs : ps;
}

export function commandLineOf(pid: number): string[] {
  return inspector().commandLines([pid]).get(pid) ?? [];
}

/** The process, unless it has ended or its pid now belongs to another. */
export function lookUp(id: ProcessId): ProcessInfo | null {
  const found = inspector().read(id.pid);
  return found?.start === id.start ? found : null;
}

/** The process, its parent, and so on up. */
export function lineageOf(pid: number): ProcessInfo[] {
  const found = pid > 1 ? inspector().read(pid) : null;
  return found ? [found, ...lineageOf(found.parentPid)] : [];
}
