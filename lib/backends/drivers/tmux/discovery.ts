import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isProtected } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import { idOf, type KnownClis, keyOf, type ProcessInfo } from "@/lib/backends/processes/types";
import { groupBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import type { Adoption, Candidate } from "../contract";
import { adoptionOf, describeFound, describeLocal, isWaitingAtPrompt } from "../local/adoption";
import { agentsInTerminal, type FoundAgent, isBareShell, isBetweenJobs } from "../local/finding";
import { isInstalled, isUsersSocket, userSockets } from "./client";
import { listPanes, type Pane, type TmuxHandle } from "./panes";
import { restoreSockets } from "./restore-socket";
import { captureTyped } from "./screens";
import { givenWindowName } from "./window-name";

const MAX_LOOKS = 5;
const LOOK_AGAIN_MS = 50;

interface FoundPane {
  table: ProcessTable;
  pane: Pane;
  server: ProcessInfo;
  leader: ProcessInfo;
  agent: FoundAgent;
  candidate: Candidate;
}

/** The agent in a pane's foreground is offered as that pane. Others, as in an editor's terminals, are offered by pid. */
async function describePane(table: ProcessTable, pane: Pane, clis: KnownClis): Promise<FoundPane[]> {
  const leader = table.at(pane.pid);
  const server = table.at(pane.serverPid);
  if (pane.dead || !leader || !server || isProtected(leader)) return [];
  const agents = agentsInTerminal(table, leader, clis);
  const screen = agents.some(isWaitingAtPrompt) ? await captureTyped(pane) : null;
  return agents.map((agent, index) => {
    const [key, suffix] = index === 0 ? [keyOf(leader), ""] : [keyOf(agent.main), `-${agent.main.pid}`];
    const candidate: Candidate = {
      id: `pane_${sha256(`${keyOf(server)} ${pane.id} ${key}`).slice(0, 10)}`,
      name: `${pane.session}:${pane.position}${suffix}`,
      place: `tmux ${path.basename(pane.socket)} ${pane.session}:${pane.position}`,
      ...describeFound(agent, { clis, screen }),
      local: describeLocal(agent, clis, { isNameMadeUp: true, terminalName: givenWindowName(pane, clis) }),
      session: { server: path.basename(pane.socket), name: pane.session },
    };
    return { table, pane, server, leader, agent, candidate };
  });
}

/** A loop that was typed at a prompt shows no agent CLI for an instant between two rounds. */
async function describeSettledPane(table: ProcessTable, pane: Pane, clis: KnownClis): Promise<FoundPane[]> {
  let found = await describePane(table, pane, clis);
  for (let look = 1; look < MAX_LOOKS; look++) {
    if (!found.some((each) => isBetweenJobs(each.table, each.agent, clis))) break;
    await sleep(LOOK_AGAIN_MS);
    found = await describePane(await scanProcesses(), pane, clis);
  }
  return found;
}

/** Gives the session's name to its agent CLI, or else its first busy pane, or else its first pane. */
function nameAfterSession(panes: FoundPane[]): void {
  const principal =
    panes.find(({ agent }) => agent.cliCommand) ?? panes.find(({ agent }) => !isBareShell(agent)) ?? panes[0];
  if (principal) principal.candidate.name = principal.pane.session;
  // tmux numbers the sessions that nobody names.
  if (principal?.candidate.local)
    principal.candidate.local.isNameMadeUp = /^\d+$/.test(principal.pane.session);
  for (const { candidate } of panes) if (candidate !== principal?.candidate) candidate.session = undefined;
}

/** Every live pane on the user's own sockets, except the one that Curfew runs in. */
export async function findUserPanes(clis: KnownClis): Promise<FoundPane[]> {
  if (!isInstalled()) return [];
  await restoreSockets(isUsersSocket);
  // A socket whose server has gone, or hangs, offers nothing.
  const listings = await Promise.allSettled(userSockets().map(listPanes));
  const panes = listings.flatMap((listing) =>
    listing.status === "fulfilled" ? [...listing.value.values()] : [],
  );
  if (panes.length === 0) return [];
  const table = await scanProcesses();
  const found = (await Promise.all(panes.map((pane) => describeSettledPane(table, pane, clis)))).flat();
  groupBy(found, ({ pane }) => `${pane.socket}\n${pane.session}`).forEach(nameAfterSession);
  return found;
}

export async function adoptPane(
  { pane, server, leader, agent }: FoundPane,
  clis: KnownClis,
): Promise<Adoption & { handle: TmuxHandle }> {
  const screen = agent.shell ? await captureTyped(pane) : null;
  const { claim, ...relaunch } = adoptionOf(agent, { clis, screen, leader, host: idOf(server) });
  const { socket, session } = pane;
  return { ...relaunch, handle: { version: 1, socket, paneId: pane.id, home: { socket, session }, claim } };
}
