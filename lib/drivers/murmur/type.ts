import { z } from "zod";
import { driverType } from "../driver-type";
import { MurmurDriver } from "./driver";

const settings = z.strictObject({
  /** The CLI, by name or full path. */
  program: z.string().optional(),
  /** murmur's own workspace. */
  workspace: z
    .string()
    .regex(/^\w[\w.-]*$/, "must be a plain word")
    .optional(),
});

export type MurmurSettings = z.output<typeof settings>;

export const murmur = driverType({
  name: "murmur",
  isDetected: true,
  settings,
  create: (chosen) => new MurmurDriver(chosen),
});
