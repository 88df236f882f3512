import path from "node:path";
import { recogniseHarness } from "@/lib/harnesses";
import { inspector } from "@/lib/processes/inspector";
import { isProtected } from "@/lib/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/processes/table";
import { idOf, keyOf, type ProcessInfo } from "@/lib/processes/types";
import { groupBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import type { Adoption, Candidate } from "../contract";
import { relaunchOf } from "../local/relaunch";
import { isInstalled, userSockets } from "./client";
import { type Foreground, foregroundOf } from "./foreground";
import { listPanes, type Pane, type TmuxHandle } from "./panes";

export interface FoundPane extends Foreground {
  pane: Pane;
  server: ProcessInfo;
  leader: ProcessInfo;
  candidate: Candidate;
}

function describePane(table: ProcessTable, pane: Pane): FoundPane | null {
  const leader = table.at(pane.pid);
  const server = table.at(pane.serverPid);
  if (pane.dead || !leader || !server || isProtected(leader)) return null;
  const { shell, job } = foregroundOf(table, leader);
  const main = job[0] ?? leader;
  const launched = job.flatMap((info) => [info, ...table.childrenOf(info.pid)]);
  const candidate: Candidate = {
    id: `pane_${sha256(`${keyOf(server)} ${pane.id} ${keyOf(leader)}`).slice(0, 10)}`,
    name: `${pane.session}:${pane.position}`,
    place: `tmux ${path.basename(pane.socket)} ${pane.session}:${pane.position}`,
    directory: inspector.directory(main.pid) ?? "/",
    command: inspector.commandLine(main.pid),
    commandLines: launched.map(({ pid }) => inspector.commandLine(pid)),
  };
  return { pane, server, leader, shell, job, candidate };
}

/** A session's name stands for its agent CLI, or else its first busy pane, or else its first pane. */
function nameAfterSession(panes: FoundPane[]): void {
  const principal =
    panes.find(({ candidate }) => candidate.commandLines.some(recogniseHarness)) ??
    panes.find(({ job }) => job.length > 0) ??
    panes[0];
  if (principal) principal.candidate.name = principal.pane.session;
}

/** Every live pane on the user's own sockets, except the one that Curfew runs in. */
export async function findUserPanes(): Promise<FoundPane[]> {
  if (!isInstalled()) return [];
  // A socket whose server has gone, or hangs, offers nothing.
  const listings = await Promise.allSettled(userSockets().map(listPanes));
  const panes = listings.flatMap((listing) =>
    listing.status === "fulfilled" ? [...listing.value.values()] : [],
  );
  if (panes.length === 0) return [];
  const table = await scanProcesses();
  const found = panes.flatMap((pane) => describePane(table, pane) ?? []);
  groupBy(found, ({ pane }) => `${pane.socket}\n${pane.session}`).forEach(nameAfterSession);
  return found;
}

function relaunchOfJob([main, ...rest]: ProcessInfo[]): Adoption["relaunch"] {
  if (!main)
    return { obstacle: "Its pane was at a shell prompt when it was adopted, so there is no command to run." };
  if (rest.length > 0)
    return { obstacle: "It is a shell pipeline, which cannot be rebuilt from its processes." };
  return relaunchOf(main);
}

export function adoptPane({ pane, server, leader, shell, job }: FoundPane): Adoption {
  const handle: TmuxHandle = {
    version: 1,
    adopted: true,
    socket: pane.socket,
    paneId: pane.id,
    endsAtPrompt: shell !== null && job.length > 0,
    claim: {
      main: idOf(job[0] ?? leader),
      leader: idOf(leader),
      helpers: [],
      shell: shell && idOf(shell),
      host: idOf(server),
    },
  };
  return { handle, relaunch: relaunchOfJob(job) };
}
