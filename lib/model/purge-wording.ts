import { plural } from "@/lib/util/format";

export function describePurged({ texts, messages, tasks }: Purged): string {
  const [saved, sent] = [
    plural(texts, "screen or handoff", "screens and handoffs"),
    plural(messages, "message"),
  ];
  return tasks > 0 ? `${saved}, ${sent} and ${plural(tasks, "task list")}` : `${saved} and ${sent}`;
}

export interface Purged {
  /** Screens and handoffs. */
  texts: number;
  messages: number;
  /** How many agents lost their task and open tasks. */
  tasks: number;
}
