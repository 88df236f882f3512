import type { Tracker } from "@/lib/backends/processes/tracker";
import type { KnownClis } from "@/lib/backends/processes/types";
import type { RunFolders } from "./run-folders";

export interface LocalOptions extends KnownClis {
  homeRoot: string;
  packageRoot: string;
  /** Where agent CLIs outside tmux are looked for. Empty for everywhere. */
  discoverWithin: string[];
}

export interface Machine {
  options: LocalOptions;
  tracker: Tracker;
  folders: RunFolders;
}
