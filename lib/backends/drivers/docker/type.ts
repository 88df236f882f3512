import { driverType } from "../driver-type";
import { DockerDriver } from "./driver";
import { settings } from "./settings";

export const docker = driverType({
  name: "docker",
  isDetected: true,
  settings,
  create: (chosen, { machine }) => new DockerDriver(chosen, machine.options.homeRoot),
});
