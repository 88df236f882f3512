import { z } from "zod";
import { driverType } from "../driver-type";
import { HerdrDriver } from "./driver";

export const herdr = driverType({
  name: "herdr",
  isDetected: true,
  settings: z.strictObject({ socket: z.string().startsWith("/", "must be a full path").optional() }),
  create: ({ socket }, { machine }) => new HerdrDriver(machine, socket),
});
