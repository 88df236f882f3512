import { z } from "zod";
import { claudeBackground } from "./claude-bg/type";
import { docker } from "./docker/type";
import type { DriverType } from "./driver-type";
import { herdr } from "./herdr/type";
import { kubernetes } from "./kubernetes/type";
import { murmur } from "./murmur/type";
import { ssh } from "./ssh/type";

/** Each type of backend that `config.yaml` can name. */
export const DRIVER_TYPES: DriverType[] = [docker, herdr, murmur, kubernetes, ssh, claudeBackground];

const names = DRIVER_TYPES.map(({ name }) => name).join(", ");
const [first, ...rest] = DRIVER_TYPES.map(({ name, settings }) =>
  settings.extend({ driver: z.literal(name) }),
);

export const backendsSchema = z.record(
  z
    .string()
    .regex(/^[\w.-]+$/, "must be a plain word")
    .refine((name) => name !== "tmux" && name !== "process", "is the name of a built-in backend"),
  z.discriminatedUnion("driver", [first as NonNullable<typeof first>, ...rest], `must be one of: ${names}`),
);

export type BackendSettings = z.output<typeof backendsSchema>;
