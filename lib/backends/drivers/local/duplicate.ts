import { commandLineOf } from "@/lib/backends/processes/inspector";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { CurfewError } from "@/lib/util/errors";

/** Whether the terminal that `pid` leads runs such a program. A shell, and what it keeps in the background, do not count. */
export function isOccupied(
  table: ProcessTable,
  pid: number,
  counts: (commandLine: string[]) => boolean,
): boolean {
  const leader = table.at(pid);
  if (!leader) return false;
  return [leader, ...table.descendantsOf(leader)]
    .filter(({ groupId }) => groupId === leader.foregroundGroupId)
    .flatMap((info) =>
      isInteractiveShell(commandLineOf(info.pid)) ? [] : [info, ...table.descendantsOf(info)],
    )
    .some((info) => counts(commandLineOf(info.pid)));
}

export function alreadyRunning(place: string): CurfewError {
  return new CurfewError(
    "CONFLICT",
    `Something already runs in its place, ${place}, so this could start a second copy.`,
    "Adopt that one instead, or stop it and try again.",
  );
}
