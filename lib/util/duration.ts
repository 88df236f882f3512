import parseDuration from "parse-duration";
import { z } from "zod";

const NOT_A_DURATION = "must be a length of time with a unit, such as 10s, 5 min or 30d";
const WITH_UNITS =
  /^(\d{1,9}(\.\d+)?\s?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)\s?)+$/i;
const TEN_YEARS_MS = 3653 * 86_400_000;

/** A length of time as people type it, in milliseconds. */
export const duration = z
  .string(NOT_A_DURATION)
  .trim()
  .regex(WITH_UNITS, NOT_A_DURATION)
  .transform((text) => Math.round(parseDuration(text.replace(/\s/g, " ")) ?? 0))
  .refine((ms) => ms <= TEN_YEARS_MS, "must be at most ten years");

/** For a time limit or a lifetime, where zero makes no sense. */
export const lifetime = duration.refine((ms) => ms >= 1000, "must be at least a second");
