import { z } from "zod";
import type { Driver } from "./contract";
import type { Machine } from "./local/machine";

/** How a type of backend is set up and made. */
export interface DriverType<Settings extends z.ZodObject = z.ZodObject> {
  /** What `driver:` says in `config.yaml`. */
  name: string;
  /** A backend of this name exists even without settings. It is `missing` until the system is found. */
  isDetected: boolean;
  settings: Settings;
  create(settings: z.output<Settings>, place: { name: string; machine: Machine }): Driver;
}

export function driverType<Settings extends z.ZodObject>(type: DriverType<Settings>): DriverType {
  return type as unknown as DriverType;
}

/** The `url` setting: where the agents on a backend reach Curfew. */
export const agentUrlSetting = z.url({ protocol: /^https?$/, error: "must be a web address" }).optional();
