import path from "node:path";
import { CurfewError } from "@/lib/errors";
import { commandLineOf } from "@/lib/processes/inspector";
import { Tracker } from "@/lib/processes/tracker";
import type { ProcessInfo } from "@/lib/processes/types";
import type { Driver } from "./contract";
import type { LocalOptions } from "./local/local-driver";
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

  /** The backend itself if it has a terminal, or else the first that has one. */
  withTerminal(name: string): string {
    return [name, ...this.keys()].find((candidate) => this.driver(candidate).capabilities.terminal) ?? name;
  }

  async preferred(): Promise<string> {
    for (const [name, driver] of this) {
      if ((await driver.health()).status !== "missing") return name;
    }
    throw new CurfewError("UNAVAILABLE", "No backend is installed.", "Run `curfew doctor`.");
  }
}

const MOST_NAMES_KEPT = 5000;

export function createBackends(options: LocalOptions): Backends {
  const cliNames = new Map<string, boolean>();
  // Asked of every process on every look.
  const isCliName = (name: string): boolean => {
    if (cliNames.size > MOST_NAMES_KEPT) cliNames.clear();
    return cliNames.get(name) ?? Boolean(cliNames.set(name, options.isAgentCli([name])).get(name));
  };
  // Reading a command line costs a call, and such a server has its CLI's name.
  const isSharedService = ({ pid, name }: ProcessInfo): boolean =>
    isCliName(name) && options.isSharedService(commandLineOf(pid));
  const tracker = new Tracker(path.join(options.homeRoot, "processes.json"), isSharedService);
  const folders = new RunFolders(options.homeRoot, options.packageRoot);
  return new Backends([
    ["tmux", new TmuxDriver(tracker, folders, options)],
    ["process", new ProcessDriver(tracker, folders, options)],
  ]);
}
