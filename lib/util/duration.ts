import { z } from "zod";
import { DURATION_PATTERN, parseDuration } from "./parse-duration";

const NOT_A_DURATION = "must be a length of time with a unit, such as 10s, 5 min or 30d";
const TEN_YEARS_MS = 3653 * 86_400_000;

/** A length of time as people type it, in milliseconds. */
export const duration = z
  .string(NOT_A_DURATION)
  .trim()
  .regex(DURATION_PATTERN, NOT_A_DURATION)
  .transform((text) => parseDuration(text) ?? 0)
  .refine((ms) => ms <= TEN_YEARS_MS, "must be at most ten years");

/** For a time limit or a lifetime, where zero makes no sense. */
export const lifetime = duration.refine((ms) => ms >= 1000, "must be at least a second");
