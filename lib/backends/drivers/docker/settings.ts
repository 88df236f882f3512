import { z } from "zod";
import { agentUrlSetting } from "../driver-type";

export const settings = z.strictObject({
  /** As DOCKER_HOST is written. */
  host: z
    .string()
    .regex(/^(unix:\/\/\/|tcp:\/\/)./, "must start with unix:/// or tcp://")
    .optional(),
  /** A Docker context, instead of the current one. `host` wins over it. */
  context: z.string().min(1, "must not be empty").optional(),
  /** The folder of ca.pem, cert.pem and key.pem, for an engine behind TLS. */
  certificates: z.string().optional(),
  image: z.string().optional(),
  network: z.string().optional(),
  user: z.string().optional(),
  url: agentUrlSetting,
});

export type DockerSettings = z.output<typeof settings>;
