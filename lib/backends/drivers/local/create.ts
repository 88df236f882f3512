import path from "node:path";
import { commandLineOf } from "@/lib/backends/processes/inspector";
import { Tracker } from "@/lib/backends/processes/tracker";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import type { LocalOptions, Machine } from "./machine";
import { RunFolders } from "./run-folders";

const MAX_NAMES_KEPT = 5000;

/** Claude Code's own installer names each program after its version. */
const VERSION = /^\d+\.\d+\.\d+/;

/** All local drivers share one, so that none takes another's agents for its own processes. */
export function createMachine(options: LocalOptions): Machine {
  const cliNames = new Map<string, boolean>();
  // Cached, because every scan asks this of every process.
  const isCliName = (name: string): boolean => {
    if (cliNames.size > MAX_NAMES_KEPT) cliNames.clear();
    return (
      cliNames.get(name) ??
      Boolean(cliNames.set(name, options.isAgentCli([name]) || VERSION.test(name)).get(name))
    );
  };
  // The name is checked first: a shared service has its CLI's name, and reading a command line is slow.
  const isSharedService = ({ pid, name }: ProcessInfo): boolean =>
    isCliName(name) && options.isSharedService(commandLineOf(pid));
  return {
    options,
    tracker: new Tracker(path.join(options.homeRoot, "processes.json"), options, isSharedService),
    folders: new RunFolders(options.homeRoot, options.packageRoot),
  };
}
