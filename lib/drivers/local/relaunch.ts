import { inspector } from "@/lib/processes/inspector";
import type { ProcessInfo } from "@/lib/processes/types";
import { findProgram } from "@/lib/util/files";
import type { Adoption } from "../contract";

/** How to start a running program again: its command line, environment and directory. */
export function relaunchOf({ pid }: ProcessInfo): Adoption["relaunch"] {
  const command = inspector.commandLine(pid);
  const env = inspector.environment(pid);
  const directory = inspector.directory(pid);
  if (!env || !directory) return { obstacle: "Its environment could not be read when it was adopted." };
  // A program that sets its own title overwrites its arguments, and pads them out with empty ones.
  const isRewritten = command.length > 1 && command.at(-1) === "";
  if (isRewritten || !findProgram(command[0] ?? "", env.PATH, directory)) {
    return { obstacle: "It had replaced its command line with a title, so how it was started is not known." };
  }
  return { command, directory, env };
}
