import type { ReceiptProcess } from "@/db/types";
import type { ProcessDetail } from "@/lib/backends/drivers/contract";

/** Without their command lines, which may hold secrets. */
export function toReceiptProcesses(processes: ProcessDetail[]): ReceiptProcess[] {
  return processes.map(({ pid, name, start, memoryBytes, ports }) => ({
    pid,
    name,
    start,
    memoryBytes,
    ports,
  }));
}
