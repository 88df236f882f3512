import type { Policies, PolicyLimit, PolicyName, Verb } from "@/db/types";
import { formatBytes, formatDuration, plural } from "@/lib/util/format";
import { formatBudget } from "./budget";

export interface PolicyDefinition<Limit = PolicyLimit> {
  title: string;
  /** The verb that it applies. Null for the cap, which only refuses starts, and for budgets, which have a loop of their own. */
  verb: Verb | null;
  unit: "duration" | "size" | "count" | "budget" | "action";
  example: string;
  describe(limit: Limit): string;
}

const DEFINITIONS: { [Name in PolicyName]: PolicyDefinition<Required<Policies>[Name]> } = {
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
  budget: {
    title: "Budget",
    verb: null,
    unit: "budget",
    example: "$20",
    describe: (budget) =>
      `Freeze each agent that has used ${formatBudget(budget)}, unless it has its own budget`,
  },
  "daily-budget": {
    title: "Daily budget",
    verb: null,
    unit: "budget",
    example: "$200",
    describe: (budget) => `Freeze all agents once they have used ${formatBudget(budget)} together in a day`,
  },
  looping: {
    title: "Looping",
    verb: "pause",
    unit: "action",
    example: "interrupt",
    describe: (action) => `${action === "pause" ? "Pause" : "Interrupt"} agents that are looping`,
  },
};

export const POLICIES: Record<PolicyName, PolicyDefinition> = DEFINITIONS;
