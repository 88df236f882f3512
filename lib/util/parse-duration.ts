import parse from "parse-duration";

// The library alone would take a bare number as milliseconds, and skip words that it does not know.
export const DURATION_PATTERN =
  /^(\d{1,9}(\.\d+)?\s?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)\s?)+$/i;

/** Reads a length of time as people type it (10s, 5 min, 1h30m), in milliseconds. Null if it is not one. */
export function parseDuration(text: string): number | null {
  return DURATION_PATTERN.test(text) ? Math.round(parse(text.replace(/\s/g, " ")) ?? 0) : null;
}
