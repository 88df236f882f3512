import { sha256 } from "@/lib/util/ids";

/** Set to `AGENT_ID/RUN_ID` for a spawned agent, and inherited by what it starts. */
export const MARKER_VARIABLE = "CURFEW_OWNER";

/** What a process inherited from the agent that started it. Each is empty where it has none. */
export interface Marks {
  marker: string;
  /** Its hard limit on file locks. */
  lockLimit: string;
}

/**
 * Linux does not enforce the limit on file locks, but passes it on through fork, exec, setsid and
 * `env -i`. So a number that is the agent's alone marks even a daemon that cleared its environment.
 */
export function lockLimitFor(agentId: string): string {
  return String(2 ** 48 + Number.parseInt(sha256(agentId).slice(0, 12), 16));
}
