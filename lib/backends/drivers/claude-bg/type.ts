import { z } from "zod";
import { driverType } from "../driver-type";
import { ClaudeBackgroundDriver } from "./driver";

export const claudeBackground = driverType({
  name: "claude-bg",
  isDetected: true,
  settings: z.strictObject({}),
  create: (_, { machine }) => new ClaudeBackgroundDriver(machine),
});
