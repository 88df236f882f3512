import type { PolicyName, Verb } from "@/db/types";
import { formatBytes, formatDuration, plural } from "@/lib/util/format";

export interface PolicyDefinition {
  title: string;
  /** The verb that it applies. Null for the cap, which only refuses starts. */
  verb: Verb | null;
  unit: "duration" | "size" | "count";
  example: string;
  describe(limit: number): string;
}

export const POLICIES: Record<PolicyName, PolicyDefinition> = {
  idle: {
    title: "Idle",
    verb: "hibernate",
    unit: "duration",
    example: "30m",
    describe: (ms) => `Hibernate agents that have been idle for ${formatDuration(ms)}`,
  },
  unresponsive: {
    title: "Unresponsive",
    verb: "force-kill",
    unit: "duration",
    example: "5m",
    describe: (ms) => `Request a force kill of agents that have been unresponsive for ${formatDuration(ms)}`,
  },
  memory: {
    title: "Memory",
    verb: "pause",
    unit: "size",
    example: "4 GB",
    describe: (bytes) => `Pause agents that use more than ${formatBytes(bytes)}`,
  },
  "run-time": {
    title: "Run time",
    verb: "pause",
    unit: "duration",
    example: "8h",
    describe: (ms) => `Pause agents that have run for more than ${formatDuration(ms)}`,
  },
  cap: {
    title: "Cap",
    verb: null,
    unit: "count",
    example: "20",
    describe: (count) => `Start no more than ${plural(count, "running agent")}`,
  },
};
