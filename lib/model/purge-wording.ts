import { plural } from "@/lib/util/format";
import type { Purged } from "./shapes/log";

export function describePurged({ texts, messages, tasks }: Purged): string {
  const [saved, sent] = [
    plural(texts, "screen or handoff", "screens and handoffs"),
    plural(messages, "message"),
  ];
  return tasks > 0 ? `${saved}, ${sent} and ${plural(tasks, "task list")}` : `${saved} and ${sent}`;
}
