import { driverType } from "../driver-type";
import { MurmurDriver } from "./driver";
import { settings } from "./settings";

export const murmur = driverType({
  name: "murmur",
  isDetected: true,
  settings,
  create: (chosen) => new MurmurDriver(chosen),
});
