/** Each is well above real use. A call that exceeds one is refused before any work is done. */
export const LIMITS = {
  bodyBytes: 2 * 2 ** 20,
  targets: 2000,
  treeDepth: 20,
  pendingRequestsPerAgent: 20,
  agentChangesPerMinute: 600,
  agentReadsPerMinute: 3000,
} as const;

/** Five minutes is too long to wait for a demo agent to hang. */
export const DEMO_SILENCE_LIMIT_MS = 15_000;

/** A demo agent that works never finishes its turn, so there is little point in waiting for it. */
export const DEMO_TURN_LIMIT_MS = 1500;
