import parseDuration from "parse-duration";
import { z } from "zod";
import { descriptionSchema } from "@/lib/harnesses/described";
import type { Home } from "./home";
import { readYamlFile } from "./yaml-file";

const NOT_A_DURATION = "must be a length of time with a unit, such as 10s or 5 min";

const duration = z
  .string(NOT_A_DURATION)
  .regex(/^(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/i, NOT_A_DURATION)
  .transform((text) => parseDuration(text) ?? 0);

const configSchema = z.strictObject({
  /** Where people reach the dashboard, when that is not the address that it listens on. */
  url: z
    .url({ protocol: /^https?$/, error: "must be a web address, such as https://curfew.example.com" })
    .transform((url) => new URL(url).origin)
    .optional(),
  limits: z
    .strictObject({
      grace: duration.prefault("10s"),
      silence: duration.prefault("5m"),
      turn: duration.prefault("10s"),
      reply: duration.prefault("3m"),
      exit: duration.prefault("5s"),
      ready: duration.prefault("1m"),
      keepLaunch: duration.prefault("7d"),
    })
    .prefault({}),
  adopt: z
    .strictObject({ within: z.array(z.string().startsWith("/", "must be a full path")).default([]) })
    .prefault({}),
  harnesses: z.record(z.string().regex(/^[\w-]+$/, "must be a plain word"), descriptionSchema).default({}),
});

/** Lengths of time are in milliseconds. */
export type Config = z.output<typeof configSchema>;

export function loadConfig(home: Home): Config {
  return readYamlFile(home.config, configSchema);
}
