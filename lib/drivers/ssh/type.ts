import { z } from "zod";
import { driverType, reachedAt } from "../driver-type";
import { SshDriver } from "./driver";

const shellLine = z.string().min(1, "must not be empty").optional();

const settings = z.strictObject({
  /** As `ssh` takes it: a name from the user's ssh config, or USER@HOST. */
  host: z
    .string("must name a host, as ssh takes it")
    .regex(/^[^-\s]\S*$/, "must name a host, as ssh takes it"),
  /** Another ssh config file than the user's. */
  config: z.string().optional(),
  node: z.string().default("node"),
  /** The helper's folder on the host. */
  home: z.string().startsWith("/", "must be a full path").optional(),
  url: reachedAt,
  release: shellLine,
  sleep: shellLine,
  wake: shellLine,
});

export type SshSettings = z.output<typeof settings>;

export const ssh = driverType({
  name: "ssh",
  isDetected: false,
  settings,
  create: (chosen, { name, machine }) => new SshDriver(name, chosen, machine.options),
});
