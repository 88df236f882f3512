// A pane's parent is the tmux server, whoever asked for it, so descent says nothing of who opened it.
import path from "node:path";
import { type Claim, paneProcessIn } from "@/lib/backends/processes/claim";
import { inspector } from "@/lib/backends/processes/inspector";
import type { Spared } from "@/lib/backends/processes/ownership";
import { isProtected } from "@/lib/backends/processes/signal";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { idOf, type KnownClis, type ProcessId, type ProcessInfo } from "@/lib/backends/processes/types";
import { isInside } from "@/lib/util/folders";
import { bestEffort } from "@/lib/util/wait";
import { agentsInTerminal, isBareShell } from "../local/finding";
import { isUsersSocket } from "./client";
import { listPanes, type Pane } from "./panes";
import { type Server, serversIn } from "./servers";

interface Opener {
  agentId: string;
  claim: Claim | null;
  roots: ProcessInfo[];
  members: ProcessInfo[];
  isOtherAgent(info: ProcessInfo): boolean;
  clis: KnownClis;
}

interface OpenedPanes {
  /** The first processes of the panes that are proven to be the agent's. */
  opened: ProcessId[];
  /** What runs in panes that it may have opened. */
  unproven: Spared[];
}

/** A server that hangs must not hold up a stop for long. */
const ANSWER_MS = 2000;

function isMarked(table: ProcessTable, leader: ProcessInfo, agentId: string): boolean {
  // macOS hides a shell's environment, but not its children's.
  return [leader, ...table.childrenOf(leader.pid)].some((info) => table.marksOf(info)?.pathMark === agentId);
}

export function hasPathMark(table: ProcessTable, pane: Pane, agentId: string): boolean {
  const leader = table.at(pane.pid);
  return leader !== null && isMarked(table, leader, agentId);
}

/** The first processes of a server's panes that began after the agent and hold no other agent. */
function newerPanesOf(table: ProcessTable, { process, socket }: Server, opener: Opener): ProcessInfo[] {
  const { agentId, claim, members, isOtherAgent } = opener;
  const start = claim?.main ?? claim?.leader;
  const isNear = isUsersSocket(socket) || members.some(({ pid }) => pid === process.pid);
  return table.childrenOf(process.pid).filter((leader) => {
    if (leader.pid === (claim && paneProcessIn(claim).pid) || isProtected(leader) || isOtherAgent(leader))
      return false;
    const isNewer = start && isNear && inspector().startedAt(leader) >= inspector().startedAt(start);
    return (isNewer || isMarked(table, leader, agentId)) && !table.descendantsOf(leader).some(isOtherAgent);
  });
}

function worksIn({ pid }: ProcessInfo, folder: string | null): boolean {
  const directory = inspector().directory(pid);
  return directory !== null && folder !== null && isInside(directory, folder);
}

function judge(table: ProcessTable, server: Server, panes: Pane[], pane: Pane, opener: Opener): OpenedPanes {
  const { agentId, claim, roots, members, clis } = opener;
  const leader = table.at(pane.pid);
  if (!leader) return { opened: [], unproven: [] };
  const hasMark = isMarked(table, leader, agentId);
  // A person who has attached may have taken the pane over, and a server that the agent started marks every pane.
  const isUntouched =
    !pane.wasAttached || (pane.hasCommand && table.marksOf(server.process)?.pathMark !== agentId);
  if (hasMark && isUntouched) return { opened: [idOf(leader)], unproven: [] };

  const own = panes.find(({ pid }) => pid === (claim && paneProcessIn(claim).pid));
  // A wrapper does not work in its agent's directory.
  const worker = claim?.adopted ? roots[0] : claim?.main;
  const folder = worker ? inspector().directory(worker.pid) : null;
  const isBeside =
    hasMark ||
    members.some(({ pid }) => pid === server.process.pid) ||
    own?.windowId === pane.windowId ||
    (pane.hasCommand && own?.session === pane.session);
  const named = agentsInTerminal(table, leader, clis).filter(
    (found) =>
      !isBareShell(found) && (isBeside || ((pane.hasCommand || found.cli) && worksIn(found.main, folder))),
  );
  const place = `${path.basename(pane.socket)} ${pane.session}:${pane.position}`;
  const reason = `It still runs, in tmux ${place}. The agent may have opened that pane, but nothing proves it.`;
  return { opened: [], unproven: named.map(({ cli, main }) => ({ process: cli ?? main, reason })) };
}

export async function panesOpenedBy(table: ProcessTable, opener: Opener): Promise<OpenedPanes> {
  const answers = serversIn(table).map(async (server): Promise<OpenedPanes[]> => {
    if (server.process.pid === opener.claim?.host?.pid && !isUsersSocket(server.socket)) return [];
    const newer = new Set(newerPanesOf(table, server, opener).map(({ pid }) => pid));
    const listed = newer.size > 0 ? await bestEffort(listPanes(server.socket), ANSWER_MS) : null;
    const panes = [...(listed?.values() ?? [])].filter(({ serverPid }) => serverPid === server.process.pid);
    return panes.filter(({ pid }) => newer.has(pid)).map((pane) => judge(table, server, panes, pane, opener));
  });
  const verdicts = (await Promise.all(answers)).flat();
  return {
    opened: verdicts.flatMap(({ opened }) => opened),
    unproven: verdicts.flatMap(({ unproven }) => unproven),
  };
}
