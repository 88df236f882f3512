import { z } from "zod";
import { backendsSchema } from "@/lib/backends/drivers/registry";
import { descriptionSchema } from "@/lib/backends/harnesses/described";
import { toolsSchema } from "@/lib/backends/other-tools/registry";
import { duration, lifetime } from "@/lib/util/duration";
import type { Home } from "./home";
import { readYamlFile } from "./yaml-file";

const origin = z
  .url({ protocol: /^https?$/, error: "must be a web address, such as https://curfew.example.com" })
  .transform((url) => new URL(url).origin);

const price = z
  .number("must be a number of US dollars for a million tokens, such as 4")
  .min(0, "must not be negative");

const configSchema = z.strictObject({
  /** Where people reach the dashboard, when that is not the address that it listens on. */
  url: origin.optional(),
  limits: z
    .strictObject({
      grace: duration.prefault("10s"),
      silence: duration.prefault("5m"),
      turn: duration.prefault("10s"),
      reply: duration.prefault("3m"),
      afterTurn: duration.prefault("1h"),
      /** Unused, and accepted so that older files load. */
      exit: duration.prefault("5s"),
      ready: duration.prefault("1m"),
      keepLaunch: duration.prefault("7d"),
      approval: lifetime.prefault("30m"),
      attention: duration.prefault("10s"),
    })
    .prefault({}),
  sso: z
    .strictObject({
      name: z.string().default("single sign-on"),
      issuer: z.url({ protocol: /^https?$/, error: "must be the provider's web address" }),
      clientId: z.string("must be text; put quotes around a number"),
      clientSecret: z.string().optional(),
      /** For a provider that vouches for every address but sends no `email_verified`. */
      trustEmail: z.boolean().default(false),
    })
    .optional(),
  /** A folder for the log's signed checkpoints, such as one on another disk. */
  checkpoints: z.string().startsWith("/", "must be a full path").optional(),
  adopt: z
    .strictObject({
      within: z.array(z.string().startsWith("/", "must be a full path")).default([]),
      /** Left out, it is as chosen in the dashboard. */
      auto: z.boolean("must be true or false").optional(),
    })
    .prefault({}),
  replica: z
    .strictObject({
      /** Which machine's local backends are this server's. It must stay the same across restarts. */
      machine: z.string().min(1, "must not be empty").optional(),
      /** Where the other replicas reach this one. */
      url: origin.optional(),
    })
    .prefault({}),
  /** By model, in US dollars for a million tokens. */
  prices: z
    .record(
      z.string(),
      z.strictObject({
        input: price,
        output: price,
        cacheRead: price.optional(),
        cacheWrite: price.optional(),
      }),
    )
    .default({}),
  backends: backendsSchema.default({}),
  tools: toolsSchema.prefault({}),
  harnesses: z.record(z.string().regex(/^[\w-]+$/, "must be a plain word"), descriptionSchema).default({}),
});

/** Lengths of time are in milliseconds. */
export type Config = z.output<typeof configSchema>;

export function loadConfig(home: Home): Config {
  return readYamlFile(home.config, configSchema);
}
