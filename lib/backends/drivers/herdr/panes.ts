import { stripVTControlCharacters } from "node:util";
import { inspector, lookUp } from "@/lib/backends/processes/inspector";
import { isProtected } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import {
  idOf,
  type KnownClis,
  keyOf,
  type ProcessId,
  type ProcessInfo,
} from "@/lib/backends/processes/types";
import { batched } from "@/lib/util/batched";
import { keepOnly, keyBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import { settleOutput } from "@/lib/util/terminal-text";
import type { Adoption, Candidate, Run } from "../contract";
import { adoptionOf, describeFound, describeLocal, isWaitingAtPrompt } from "../local/adoption";
import { agentsInTerminal, type FoundAgent, isBareShell } from "../local/finding";
import type { LocalHandle } from "../local/run-folders";
import { ask, type HerdrPane, reasonOf, sessionNameOf } from "./client";

export interface HerdrHandle extends LocalHandle {
  socket: string;
  /** As it was at the start. Herdr's live update gives every terminal a new id. */
  terminalId: string;
  /** The pane's first process, which a live update keeps. Older handles lack it. */
  paneProcess?: ProcessId;
}

export interface FoundPane {
  table: ProcessTable;
  leader: ProcessInfo;
  agent: FoundAgent;
  candidate: Candidate;
  adoption(): Promise<Adoption & { handle: HerdrHandle }>;
}

const MAX_LINES = 1000;

export const handleOf = (run: Run): HerdrHandle | null => run.handle as HerdrHandle | null;

const sharedListing = batched(async (socket: string, callers: null[]) => {
  const { panes } = await ask(socket, "pane.list");
  return callers.map(() => panes);
});

export function listPanes(socket: string): Promise<HerdrPane[]> {
  return sharedListing(socket, null);
}

/** By socket and terminal id. A terminal keeps its first process, so each is asked for that once. */
const knownPids = new Map<string, Map<string, number>>();

const sharedPids = batched(async (socket: string, callers: null[]) => {
  const panes = await listPanes(socket);
  const pids = knownPids.get(socket) ?? new Map<string, number>();
  knownPids.set(socket, pids);
  keepOnly(
    pids,
    panes.map((pane) => pane.terminal_id),
  );
  for (const pane of panes)
    if (!pids.get(pane.terminal_id)) pids.set(pane.terminal_id, await pidOf(socket, pane));
  const byPid = keyBy(panes, (pane) => pids.get(pane.terminal_id) ?? 0);
  return callers.map(() => byPid);
});

/** By the pid of each pane's first process. */
export function panesByPid(socket: string): Promise<Map<number, HerdrPane>> {
  return sharedPids(socket, null);
}

/** The pane's first process, or null once that has ended. */
export function paneProcessOf({ paneProcess, claim }: HerdrHandle): ProcessInfo | null {
  if (paneProcess) return lookUp(paneProcess);
  const leader = lookUp(claim.leader);
  return leader && !claim.adopted ? inspector().read(leader.parentPid) : leader;
}

export async function findPane(handle: HerdrHandle | null): Promise<HerdrPane | null> {
  if (!handle) return null;
  const { socket, terminalId, claim } = handle;
  const first = paneProcessOf(handle);
  // A live update replaces the server and keeps its terminals. If both have gone, Herdr need not be asked.
  const hasTerminal = first !== null && first.foregroundGroupId > 0;
  if (!hasTerminal && !(claim.host && lookUp(claim.host))) return null;
  const same = (await listPanes(socket)).find((pane) => pane.terminal_id === terminalId);
  return same ?? (hasTerminal ? ((await panesByPid(socket)).get(first.pid) ?? null) : null);
}

/** The server that started the pane. Null after a live update, which leaves the pane's process an orphan. */
export function hostOf(paneProcess: ProcessInfo): ProcessId | null {
  const parent = paneProcess.parentPid > 1 ? inspector().read(paneProcess.parentPid) : null;
  return parent && !isProtected(parent) && parent.name !== "systemd" ? idOf(parent) : null;
}

export function nameOf({ tokens, label }: HerdrPane): string | undefined {
  return tokens?.agentId || label || undefined;
}

export function unlessClosed(error: unknown): null {
  if (reasonOf(error) === "pane_not_found") return null;
  throw error;
}

/** What is on show, or with `lines`, what has scrolled away too. */
export async function readPane(
  socket: string,
  { pane_id }: HerdrPane,
  lines?: number,
): Promise<string | null> {
  const extent = lines ? { source: "recent", lines: Math.min(lines, MAX_LINES) } : { source: "visible" };
  const answer = await ask(socket, "pane.read", { pane_id, format: "ansi", ...extent }).catch(unlessClosed);
  return answer && settleOutput(answer.read.text);
}

export async function pidOf(socket: string, { pane_id }: HerdrPane): Promise<number> {
  return (
    (await ask(socket, "pane.process_info", { pane_id }).catch(unlessClosed))?.process_info.shell_pid ?? 0
  );
}

async function describePane(
  table: ProcessTable,
  socket: string,
  [pid, pane]: [number, HerdrPane],
  clis: KnownClis,
): Promise<FoundPane[]> {
  const leader = table.at(pid);
  if (!leader || isProtected(leader)) return [];
  // A pane outlives its agent, and then only its shell is there.
  const agents = agentsInTerminal(table, leader, clis).filter((agent) => !isBareShell(agent));
  const readTyped = async (): Promise<string | null> =>
    stripVTControlCharacters((await readPane(socket, pane, MAX_LINES)) ?? "");
  const screen = agents.some(isWaitingAtPrompt) ? await readTyped() : null;
  const { tokens = {}, agent_session: conversation, pane_id: paneId } = pane;

  return agents.map((agent, index): FoundPane => {
    const name = nameOf(pane) || `${pane.agent ?? (agent.cli ?? agent.main).name}-${paneId}`;
    // What Herdr knows of the pane is about the agent in its foreground.
    const identity: Pick<Candidate, "name"> & Partial<Candidate> =
      index > 0
        ? { name: `${name}-${agent.main.pid}` }
        : {
            name,
            isAgent: Boolean(pane.agent),
            session: { server: sessionNameOf(socket), name, tokens },
            conversationId: conversation?.kind === "id" ? conversation.value : undefined,
          };
    const candidate: Candidate = {
      id: `pane_${sha256(`herdr ${keyOf(index > 0 ? agent.main : leader)}`).slice(0, 10)}`,
      place: `Herdr ${sessionNameOf(socket)} ${paneId}`,
      ...describeFound(agent, { clis, screen }),
      ...identity,
      local: describeLocal(agent, clis, { isNameMadeUp: !nameOf(pane), terminalName: nameOf(pane) }),
    };
    const adoption: FoundPane["adoption"] = async () => {
      const setting = { clis, screen: agent.shell ? await readTyped() : null, leader, host: hostOf(leader) };
      const { claim, ...relaunch } = adoptionOf(agent, setting);
      const place = { socket, terminalId: pane.terminal_id, paneProcess: idOf(leader) };
      return { ...relaunch, handle: { version: 1, ...place, claim } };
    };
    return { table, leader, agent, candidate, adoption };
  });
}

/** What could be adopted. */
export async function findAgentPanes(socket: string, clis: KnownClis): Promise<FoundPane[]> {
  const panes = await panesByPid(socket);
  const table = await scanProcesses();
  return (await Promise.all([...panes].map((entry) => describePane(table, socket, entry, clis)))).flat();
}
