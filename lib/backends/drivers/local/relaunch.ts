import fs from "node:fs";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { findProgram, isDirectory } from "@/lib/util/files";
import type { Adoption } from "../contract";

/** Where it was launched. A shell or tmux says so in PWD, and the program may have moved since. */
export function launchDirectoryOf({ pid, foregroundGroupId }: ProcessInfo): string {
  const launchedIn = foregroundGroupId > 0 ? inspector().environment(pid)?.PWD : undefined;
  return launchedIn && isDirectory(launchedIn)
    ? fs.realpathSync(launchedIn)
    : (inspector().directory(pid) ?? "/");
}

function obstacleTo({ command, env, directory }: Launch): string | null {
  if (Object.keys(env).length === 0) return "Its environment could not be read when it was adopted.";
  // A program that sets its own title overwrites its arguments, and pads them out with empty ones.
  const isRewritten = command.length > 1 && command.at(-1) === "";
  if (isRewritten || !findProgram(command[0] ?? "", env.PATH, directory)) {
    return "It had replaced its command line with a title, so how it was started is not known.";
  }
  // ps joins arguments with spaces, so only options can be told apart again.
  const isAmbiguous = !inspector().isExact && command.slice(2).some((word) => !word.startsWith("-"));
  return isAmbiguous ? "Its arguments cannot be read exactly on this system." : null;
}

/** How to start a running program again: its command line, environment and directory. */
export function relaunchOf(info: ProcessInfo, cli: ProcessInfo | null): Omit<Adoption, "handle"> {
  // macOS hides a shell's environment, and the CLI that it started has inherited it.
  const env = inspector().environment(info.pid) ?? (cli && inspector().environment(cli.pid)) ?? {};
  const launch = { command: commandLineOf(info.pid), directory: launchDirectoryOf(info), env };
  return { launch, obstacle: obstacleTo(launch) };
}
