/** A backend that cannot measure an agent reports zero memory, which no running program has. */
export function isMeasured<Vitals extends { memoryBytes: number }>(
  vitals: Vitals | null | undefined,
): vitals is Vitals {
  return Boolean(vitals?.memoryBytes);
}
