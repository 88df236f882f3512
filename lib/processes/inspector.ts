import { procfs } from "./procfs";
import type { Inspector, ProcessId, ProcessInfo } from "./types";

export const inspector: Inspector = procfs;

/** The process, unless it has ended or its pid now belongs to another. */
export function lookUp(id: ProcessId): ProcessInfo | null {
  const found = inspector.read(id.pid);
  return found?.start === id.start ? found : null;
}
