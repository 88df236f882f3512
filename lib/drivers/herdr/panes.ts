import { commandLineOf, lookUp } from "@/lib/processes/inspector";
import { isProtected } from "@/lib/processes/signal";
import { scanProcesses } from "@/lib/processes/table";
import { idOf, keyOf } from "@/lib/processes/types";
import { batched } from "@/lib/util/batched";
import { keepOnly } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import { settleOutput } from "@/lib/util/terminal-text";
import type { Adoption, Candidate, Run } from "../contract";
import { foregroundOf } from "../local/foreground";
import type { LocalHandle, LocalOptions } from "../local/local-driver";
import { launchDirectoryOf, relaunchOf } from "../local/relaunch";
import { ask, type HerdrPane, reasonOf, sessionNameOf } from "./client";

export interface HerdrHandle extends LocalHandle {
  socket: string;
  terminalId: string;
}

export interface FoundPane {
  candidate: Candidate;
  handle: HerdrHandle;
  relaunch(): Omit<Adoption, "handle">;
}

const MOST_LINES = 1000;

export const handleOf = (run: Run): HerdrHandle | null => run.handle as HerdrHandle | null;

const sharedListing = batched(async (socket: string, callers: null[]) => {
  const { panes } = await ask(socket, "pane.list");
  return callers.map(() => panes);
});

export function listPanes(socket: string): Promise<HerdrPane[]> {
  return sharedListing(socket, null);
}

/** Its panes end with it, so a Herdr that has gone need not be asked. */
export function isServerAlive({ claim }: HerdrHandle): boolean {
  return claim.host !== null && lookUp(claim.host) !== null;
}

export async function findPane(handle: HerdrHandle | null): Promise<HerdrPane | null> {
  if (!handle || !isServerAlive(handle)) return null;
  return (await listPanes(handle.socket)).find((pane) => pane.terminal_id === handle.terminalId) ?? null;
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
  const extent = lines ? { source: "recent", lines: Math.min(lines, MOST_LINES) } : { source: "visible" };
  const answer = await ask(socket, "pane.read", { pane_id, format: "ansi", ...extent }).catch(unlessClosed);
  return answer && settleOutput(answer.read.text);
}

export async function pidOf(socket: string, { pane_id }: HerdrPane): Promise<number> {
  return (
    (await ask(socket, "pane.process_info", { pane_id }).catch(unlessClosed))?.process_info.shell_pid ?? 0
  );
}

/** Lists the panes that could be adopted. A terminal keeps its first process, so each is asked for that once. */
export class PaneFinder {
  private readonly pids = new Map<string, Map<string, number>>();

  constructor(private readonly isAgentCli: LocalOptions["isAgentCli"]) {}

  async find(socket: string): Promise<FoundPane[]> {
    const panes = await listPanes(socket);
    const pids = this.pids.get(socket) ?? new Map<string, number>();
    this.pids.set(socket, pids);
    keepOnly(
      pids,
      panes.map((pane) => pane.terminal_id),
    );
    for (const pane of panes)
      if (!pids.get(pane.terminal_id)) pids.set(pane.terminal_id, await pidOf(socket, pane));
    const table = await scanProcesses();

    return panes.flatMap((pane): FoundPane[] => {
      const leader = table.at(pids.get(pane.terminal_id) ?? 0);
      const server = leader && table.at(leader.parentPid);
      if (!leader || !server || isProtected(leader)) return [];
      const { shell, job } = foregroundOf(table, leader);
      const [main] = job;
      // A pane outlives its agent, and then only its shell is there.
      if (!main) return [];
      const cli =
        job
          .flatMap((info) => [info, ...table.childrenOf(info.pid)])
          .find(({ pid }) => this.isAgentCli(commandLineOf(pid))) ?? main;
      const { tokens = {}, agent_session: conversation, pane_id: paneId } = pane;
      const name = tokens.agentId || pane.label || `${pane.agent ?? cli.name}-${paneId}`;
      const candidate: Candidate = {
        id: `pane_${sha256(`${pane.terminal_id} ${keyOf(leader)}`).slice(0, 10)}`,
        name,
        place: `Herdr ${sessionNameOf(socket)} ${paneId}`,
        directory: launchDirectoryOf(cli),
        command: commandLineOf(cli.pid),
        isAgent: Boolean(pane.agent),
        session: { server: sessionNameOf(socket), name, tokens },
        conversationId: conversation?.kind === "id" ? conversation.value : undefined,
      };
      const claim = {
        main: idOf(main),
        leader: idOf(leader),
        helpers: [],
        shell: shell && idOf(shell),
        host: idOf(server),
        cgroup: null,
        adopted: true,
      };
      const relaunch = (): Omit<Adoption, "handle"> => ({
        ...relaunchOf(cli),
        ...(job.length > 1 && {
          obstacle: "It is a shell pipeline, which cannot be rebuilt from its processes.",
        }),
      });
      return [{ candidate, relaunch, handle: { version: 1, socket, terminalId: pane.terminal_id, claim } }];
    });
  }
}
