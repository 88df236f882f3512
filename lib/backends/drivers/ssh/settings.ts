import { z } from "zod";
import { agentUrlSetting } from "../driver-type";

const shellLine = z.string().min(1, "must not be empty").optional();

export const settings = z.strictObject({
  /** As `ssh` takes it: a name from the user's ssh config, or USER@HOST. */
  host: z
    .string("must name a host, as ssh takes it")
    .regex(/^[^-\s]\S*$/, "must name a host, as ssh takes it"),
  /** Another ssh config file than the user's. */
  config: z.string().optional(),
  node: z.string().default("node"),
  /** The helper's folder on the host. */
  home: z.string().startsWith("/", "must be a full path").optional(),
  url: agentUrlSetting,
  release: shellLine,
  sleep: shellLine,
  wake: shellLine,
});

export type SshSettings = z.output<typeof settings>;
