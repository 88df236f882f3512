import fs from "node:fs";
import type { CliState } from "@/db/types";
import type { Evidence, Harness } from "@/lib/backends/harnesses/harness";
import { workTreeOf } from "@/lib/backends/harnesses/work-tree";
import { isDirectory } from "@/lib/util/files";

const MAX_EARLIER_TREES = 20;

export const NOTHING_SEEN: CliState = {
  directory: null,
  tree: null,
  earlierTrees: [],
  permissions: null,
  isLowered: false,
  isInteractive: null,
};

function directoryOf({ place }: Harness, evidence: Evidence): string | null {
  const { site } = evidence;
  if (!site) return null;
  const own = site.processes.length > 0 ? site.directory : null;
  const directory = place?.read ? place.read(site, evidence) : own;
  return directory && isDirectory(directory) ? fs.realpathSync(directory) : null;
}

function movedTo(directory: string, before: CliState, launchDirectory: string): Partial<CliState> {
  const root = workTreeOf(directory);
  const launchRoot = workTreeOf(
    isDirectory(launchDirectory) ? fs.realpathSync(launchDirectory) : launchDirectory,
  );
  const tree = root === launchRoot ? null : root;
  const left = [...before.earlierTrees, ...(before.tree ? [before.tree] : [])];
  return { directory, tree, earlierTrees: left.filter((other) => other !== tree).slice(-MAX_EARLIER_TREES) };
}

/** Whatever is unknown just now keeps its last value. */
export function nextCliState(
  harness: Harness,
  evidence: Evidence & { isOneOff?: boolean },
  before: CliState,
  launchDirectory: string,
): CliState {
  const { site } = evidence;
  const directory = directoryOf(harness, evidence);
  const permissions = harness.permissions?.read(evidence) ?? before.permissions;
  const isRunning = site !== null && site.processes.length > 0;
  return {
    ...before,
    ...(directory && directory !== before.directory && movedTo(directory, before, launchDirectory)),
    permissions,
    ...(isRunning && {
      isLowered: Boolean(permissions && harness.permissions?.exceeds(site.args, permissions)),
      isInteractive: harness.isInteractive(site.args) && !evidence.isOneOff,
    }),
  };
}
