import { driverType } from "../driver-type";
import { SshDriver } from "./driver";
import { settings } from "./settings";

export const ssh = driverType({
  name: "ssh",
  isDetected: false,
  settings,
  create: (chosen, { name, machine }) => new SshDriver(name, chosen, machine.options),
});
