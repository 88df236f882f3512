import path from "node:path";
import { commandLineOf, lookUp } from "@/lib/processes/inspector";
import { isProtected } from "@/lib/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/processes/table";
import { idOf, keyOf, type ProcessInfo } from "@/lib/processes/types";
import { groupBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import { pollUntil } from "@/lib/util/wait";
import type { Adoption, Candidate } from "../contract";
import { type Foreground, foregroundOf } from "../local/foreground";
import type { LocalOptions } from "../local/local-driver";
import { launchDirectoryOf, relaunchOf } from "../local/relaunch";
import { isInstalled, userSockets } from "./client";
import { listPanes, type Pane, type TmuxHandle } from "./panes";

type IsAgentCli = LocalOptions["isAgentCli"];

export interface FoundPane extends Foreground {
  pane: Pane;
  server: ProcessInfo;
  leader: ProcessInfo;
  /** The agent CLI in its foreground, perhaps under a script that started it. */
  cli: ProcessInfo | undefined;
  candidate: Candidate;
}

const LOOP_WATCH_MS = 1200;

function describePane(table: ProcessTable, pane: Pane, isAgentCli: IsAgentCli): FoundPane | null {
  const leader = table.at(pane.pid);
  const server = table.at(pane.serverPid);
  if (pane.dead || !leader || !server || isProtected(leader)) return null;
  const { shell, job } = foregroundOf(table, leader);
  const launched = job.flatMap((info) => [info, ...table.childrenOf(info.pid)]);
  const cli = launched.find(({ pid }) => isAgentCli(commandLineOf(pid)));
  const main = cli ?? job[0] ?? leader;
  const candidate: Candidate = {
    id: `pane_${sha256(`${keyOf(server)} ${pane.id} ${keyOf(leader)}`).slice(0, 10)}`,
    name: `${pane.session}:${pane.position}`,
    place: `tmux ${path.basename(pane.socket)} ${pane.session}:${pane.position}`,
    directory: launchDirectoryOf(main),
    command: commandLineOf(main.pid),
    session: { server: path.basename(pane.socket), name: pane.session },
  };
  return { pane, server, leader, shell, job, cli, candidate };
}

/** A session's name stands for its agent CLI, or else its first busy pane, or else its first pane. */
function nameAfterSession(panes: FoundPane[]): void {
  const principal = panes.find(({ cli }) => cli) ?? panes.find(({ job }) => job.length > 0) ?? panes[0];
  if (principal) principal.candidate.name = principal.pane.session;
  for (const { candidate } of panes) if (candidate !== principal?.candidate) candidate.session = undefined;
}

/** Every live pane on the user's own sockets, except the one that Curfew runs in. */
export async function findUserPanes(isAgentCli: IsAgentCli): Promise<FoundPane[]> {
  if (!isInstalled()) return [];
  // A socket whose server has gone, or hangs, offers nothing.
  const listings = await Promise.allSettled(userSockets().map(listPanes));
  const panes = listings.flatMap((listing) =>
    listing.status === "fulfilled" ? [...listing.value.values()] : [],
  );
  if (panes.length === 0) return [];
  const table = await scanProcesses();
  const found = panes.flatMap((pane) => describePane(table, pane, isAgentCli) ?? []);
  groupBy(found, ({ pane }) => `${pane.socket}\n${pane.session}`).forEach(nameAfterSession);
  return found;
}

/** A loop typed at the prompt is mostly seen in its `sleep`, which ends and is followed by another. */
async function isShellLoop({ shell, job: [main] }: FoundPane): Promise<boolean> {
  if (!shell || main?.name !== "sleep") return false;
  return (await pollUntil(() => !lookUp(main), { timeoutMs: LOOP_WATCH_MS })) !== null;
}

function obstacleTo(job: ProcessInfo[], isLoop: boolean): string | null {
  if (isLoop) return "It is a loop in a shell, which cannot be rebuilt from its processes.";
  if (job.length > 1) return "It is a shell pipeline, which cannot be rebuilt from its processes.";
  return job.length === 0
    ? "Its pane was at a shell prompt when it was adopted, so there is no command to run."
    : null;
}

export async function adoptPane(found: FoundPane): Promise<Adoption & { handle: TmuxHandle }> {
  const { pane, server, leader, shell, job, cli } = found;
  const isLoop = await isShellLoop(found);
  const main = (!isLoop && job[0]) || leader;
  const handle: TmuxHandle = {
    version: 1,
    socket: pane.socket,
    paneId: pane.id,
    endsAtPrompt: isLoop,
    claim: {
      main: idOf(main),
      leader: idOf(leader),
      helpers: [],
      shell: shell && idOf(shell),
      host: idOf(server),
      cgroup: null,
      adopted: true,
    },
  };
  const { launch, obstacle } = relaunchOf(cli ?? main);
  return { handle, launch, obstacle: obstacleTo(job, isLoop) ?? obstacle };
}
