import path from "node:path";
import { commandLineOf } from "@/lib/backends/processes/inspector";
import { Tracker } from "@/lib/backends/processes/tracker";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import type { LocalOptions, Machine } from "./machine";
import { RunFolders } from "./run-folders";

const MOST_NAMES_KEPT = 5000;

/** Claude Code's own installer names each program after its version. */
const VERSION = /^\d+\.\d+\.\d+/;

/** One for all the drivers of a machine, so that each one's sweep stops at the others' agents. */
export function createMachine(options: LocalOptions): Machine {
  const cliNames = new Map<string, boolean>();
  // Asked of every process on every look.
  const isCliName = (name: string): boolean => {
    if (cliNames.size > MOST_NAMES_KEPT) cliNames.clear();
    return (
      cliNames.get(name) ??
      Boolean(cliNames.set(name, options.isAgentCli([name]) || VERSION.test(name)).get(name))
    );
  };
  // Reading a command line costs a call, and such a server has its CLI's name.
  const isSharedService = ({ pid, name }: ProcessInfo): boolean =>
    isCliName(name) && options.isSharedService(commandLineOf(pid));
  return {
    options,
    tracker: new Tracker(path.join(options.homeRoot, "processes.json"), options, isSharedService),
    folders: new RunFolders(options.homeRoot, options.packageRoot),
  };
}
