import parseDuration from "parse-duration";
import { z } from "zod";
import type { Home } from "./home";
import { readYamlFile } from "./yaml-file";

const NOT_A_DURATION = "must be a length of time with a unit, such as 10s or 5 min";

const duration = z
  .string(NOT_A_DURATION)
  .regex(/^(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?) ?)+$/i, NOT_A_DURATION)
  .transform((text) => parseDuration(text) ?? 0);

const configSchema = z.strictObject({
  /** Where people reach the dashboard, when that is not the address that it listens on. */
  url: z
    .url({ protocol: /^https?$/, error: "must be a web address, such as https://curfew.example.com" })
    .transform((url) => new URL(url).origin)
    .optional(),
  limits: z.strictObject({ grace: duration.prefault("10s"), silence: duration.prefault("5m") }).prefault({}),
});

/** Lengths of time are in milliseconds. */
export type Config = z.output<typeof configSchema>;

export function loadConfig(home: Home): Config {
  return readYamlFile(home.config, configSchema);
}
