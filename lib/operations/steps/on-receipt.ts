import type { ReceiptProcess } from "@/db/types";
import type { ProcessDetail } from "@/lib/drivers/contract";

/** For processes that something other than the driver is about to end. */
export function onReceipt(processes: ProcessDetail[], signal: string | null): ReceiptProcess[] {
  return processes.map(({ pid, name, start, memoryBytes, ports }) => ({
    pid,
    name,
    start,
    memoryBytes,
    ports,
    signal,
  }));
}
