import path from "node:path";
import { CurfewError } from "@/lib/errors";
import { Tracker } from "@/lib/processes/tracker";
import type { Driver } from "./contract";
import { RunFolders } from "./local/run-folders";
import { ProcessDriver } from "./process/driver";
import { TmuxDriver } from "./tmux/driver";

/** The configured places where agents run, by name, in order of preference. */
export class Backends extends Map<string, Driver> {
  driver(name: string): Driver {
    const driver = this.get(name);
    if (driver) return driver;
    const names = [...this.keys()].join(", ");
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `There is no backend named "${name}".`,
      `Use one of: ${names}.`,
    );
  }

  async preferred(): Promise<string> {
    for (const [name, driver] of this) {
      if ((await driver.health()).status !== "missing") return name;
    }
    throw new CurfewError("UNAVAILABLE", "No backend is installed.", "Run `curfew doctor`.");
  }
}

export function createBackends(homeRoot: string, packageRoot: string): Backends {
  const tracker = new Tracker(path.join(homeRoot, "processes.json"));
  const folders = new RunFolders(homeRoot, packageRoot);
  return new Backends([
    ["tmux", new TmuxDriver(tracker, folders, homeRoot)],
    ["process", new ProcessDriver(tracker, folders)],
  ]);
}
