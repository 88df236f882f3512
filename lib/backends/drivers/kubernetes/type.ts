import { driverType } from "../driver-type";
import { KubernetesDriver } from "./driver";
import { settings } from "./settings";

export const kubernetes = driverType({
  name: "kubernetes",
  isDetected: false,
  settings,
  create: (chosen, { machine }) => new KubernetesDriver(chosen, machine.options.homeRoot),
});
