/** Each is well above real use. A call that exceeds one is refused before any work is done. */
export const LIMITS = {
  bodyBytes: 2 * 2 ** 20,
  targets: 2000,
  treeDepth: 20,
  streamReaders: 1000,
  streamReadersPerCaller: 200,
  pendingRequestsPerAgent: 20,
  scheduledPerAgent: 20,
  agentChangesPerMinute: 600,
  agentReadsPerMinute: 3000,
} as const;
