import { type Claim, rootsOf } from "@/lib/backends/processes/claim";
import { inspector, lineageOf, lookUp } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import { isAtPrompt } from "@/lib/backends/processes/shells";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { idOf, keyOf } from "@/lib/backends/processes/types";
import { groupBy } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { pollUntil } from "@/lib/util/wait";
import { candidateGone } from "../answers";
import type { Adoption, Candidate, Driver, Health, Observation, Run } from "../contract";
import { claimOf } from "../local/claims";
import { LocalFreezer, UNDER_A_SHELL } from "../local/freezer";
import { LocalDriver } from "../local/local-driver";
import type { Machine } from "../local/machine";
import { isInstalled, ownSocket, requireTmux, version } from "./client";
import { closeDeadPane } from "./close-pane";
import { adoptPane, findUserPanes } from "./discovery";
import { startSession } from "./own-server";
import {
  handleOf,
  isServerAlive,
  listPanes,
  listPanesFor,
  matchPane,
  type Pane,
  panesActiveSince,
  type TmuxHandle,
} from "./panes";
import { captureHistory, ScreenCache } from "./screens";
import { TmuxTerminal } from "./terminal";
import { requireVacantSession, socketOf, startInSession } from "./tool-session";
import { homeOf, paneAtHome, startAtHome } from "./way-home";
import { givenWindowName } from "./window-name";

function hasLoopEnded(table: ProcessTable, { endsAtPrompt, claim }: TmuxHandle): boolean {
  const shell = endsAtPrompt && table.find(claim.leader);
  return Boolean(shell && isAtPrompt(table, shell));
}

function freezeObstacle(run: Run): string | null {
  const claim = claimOf(run);
  if (!claim?.adopted || claim.cgroup) return null;
  if (claim.shell) return UNDER_A_SHELL;
  const isPanesOwn = rootsOf(claim).some((root) => keyOf(root) === keyOf(claim.leader));
  return isPanesOwn ? "tmux resumes a pane's own process as soon as it is stopped." : null;
}

/** Spawns agents on a tmux server of Curfew's own, and adopts panes from the user's servers. */
export class TmuxDriver extends LocalDriver implements Driver {
  readonly isRecommended = true;
  readonly terminal = new TmuxTerminal(this.tracker);
  readonly freezer = new LocalFreezer(this.machine, freezeObstacle);
  private readonly socket: string;
  private readonly screens = new ScreenCache();

  constructor(machine: Machine) {
    super(machine);
    this.socket = ownSocket(machine.options.homeRoot);
  }

  async health(): Promise<Health> {
    if (!isInstalled())
      return { status: "missing", detail: "tmux is not installed, or is not on the server's PATH." };
    try {
      return { status: "ok", detail: await version() };
    } catch (error) {
      return { status: "failing", detail: messageOf(error) };
    }
  }

  override async validate(launch: Launch, run?: Run): Promise<void> {
    requireTmux();
    await super.validate(launch, run);
    if (launch.session) await requireVacantSession(launch.session, this.options.isAgentCli);
  }

  async spawn(run: Run, launch: Launch): Promise<TmuxHandle> {
    const socket = launch.session ? socketOf(launch.session) : this.socket;
    if (!this.folders.wasLaunched(run)) await this.start(run, launch);
    const claim = await this.folders.awaitClaim(run);
    const lineage = lookUp(claim.leader) ? lineageOf(claim.leader.pid) : [];
    const atHome = launch.session
      ? undefined
      : await paneAtHome(
          run,
          lineage.map(({ pid }) => pid),
        );
    const pane = atHome ?? (await this.findOpenedPane(run, socket, claim));
    const server = pane && inspector().read(pane.serverPid);
    const holder = atHome && lineage.find(({ pid }) => pid === atHome.pid);
    const hosted = { ...claim, host: server ? idOf(server) : null, ...(holder && { pane: idOf(holder) }) };
    this.tracker.register(run.agentId, hosted);
    return {
      version: 1,
      socket: pane?.socket ?? socket,
      paneId: pane?.id ?? "",
      home: atHome ? { socket: atHome.socket, session: atHome.session } : homeOf(run),
      shell: atHome && lineage[1] && idOf(lineage[1]),
      claim: hosted,
    };
  }

  private async start(run: Run, launch: Launch): Promise<void> {
    const { session } = launch;
    const command = this.prepare(run, launch, "terminal");
    if (session) return startInSession(session, command, this.options.isAgentCli);
    if (await startAtHome(run, { command, hasStarted: () => this.folders.wasLaunched(run) })) return;
    await startSession(this.socket, run.runId, command);
  }

  /** The pane that was opened with the run's wrapper as its process. */
  private async findOpenedPane(run: Run, socket: string, { leader }: Claim): Promise<Pane | undefined> {
    // After a reboot there is a claim to nothing and no server, which is a run that has ended.
    const panes = await listPanes(socket).catch((error) => {
      if (lookUp(leader)) throw error;
      return new Map<string, Pane>();
    });
    return [...panes.values()].find(({ session, pid }) =>
      socket === this.socket ? session === run.runId : pid === leader.pid,
    );
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const found = await findUserPanes(this.options);
    return found
      .filter(({ table, agent }) => !this.isTaken(table, agent, known))
      .map(({ candidate }) => candidate);
  }

  async adopt(run: Run, candidateId: string): Promise<Adoption> {
    const found = (await findUserPanes(this.options)).find(({ candidate }) => candidate.id === candidateId);
    if (!found) throw candidateGone("That pane has closed.");
    const adoption = await adoptPane(found, this.options);
    return { ...adoption, handle: await this.contain(run, adoption.handle) };
  }

  protected async survey(runs: Run[]): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    const panes = new Map<TmuxHandle, Pane>();
    const failures = new Map<string, string>();
    const servers = groupBy(
      runs.flatMap((run) => handleOf(run) ?? []),
      ({ socket, claim }) => `${claim.host && keyOf(claim.host)} ${socket}`,
    );
    await Promise.all(
      [...servers.values()].map(async (handles) => {
        const [first] = handles;
        if (!first || !isServerAlive(first)) return;
        const { socket } = first;
        try {
          const listed = await listPanesFor(first);
          if (!isServerAlive(first)) return;
          for (const handle of handles) {
            const pane = matchPane(handle, listed);
            if (pane) panes.set(handle, pane);
          }
          await this.screens.refresh(
            socket,
            handles.flatMap((handle) => panes.get(handle) ?? []),
          );
        } catch (error) {
          failures.set(socket, messageOf(error));
        }
      }),
    );

    return (run, table, owned) => {
      const handle = run.handle as TmuxHandle;
      const cause = failures.get(handle.socket);
      if (cause && isServerAlive(handle)) return { state: "unknown", cause };
      const pane = panes.get(handle);
      if (this.isRunning(run, table) && !hasLoopEnded(table, handle)) {
        const outputMark = pane?.isAloneInWindow ? pane.activityAt : undefined;
        const terminalName = pane && givenWindowName(pane, this.options);
        const alive = this.alive(owned, pane ? this.screens.get(pane) : "");
        const isTypedLoop =
          handle.claim.loop === "shown" || Boolean(this.tracker.jobStateOf(run.agentId)?.isLoop);
        return { ...alive, cursorRow: pane?.cursorRow, outputMark, terminalName, isTypedLoop };
      }
      return this.gone(
        owned,
        this.folders.readExit(run) ?? (handle.claim.adopted && pane?.dead ? pane.exit : null),
      );
    };
  }

  async printedSince(runs: Run[], since: Date): Promise<string[]> {
    const answers = [...groupBy(runs, (run) => handleOf(run)?.socket)].map(async ([socket, some]) => {
      // A server that does not answer is left to the next full look.
      const active = new Set(socket ? await panesActiveSince(socket, since).catch(() => []) : []);
      return some.filter((run) => active.has(handleOf(run)?.paneId || "none")).map(({ runId }) => runId);
    });
    return (await Promise.all(answers)).flat();
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const handle = handleOf(run);
    return handle && captureHistory(handle, lines);
  }

  attachCommand(run: Run): string[] | null {
    const handle = handleOf(run);
    return handle && isServerAlive(handle)
      ? ["tmux", "-S", handle.socket, "attach", "-t", handle.paneId]
      : null;
  }

  override async release(run: Run): Promise<void> {
    const handle = handleOf(run);
    if (handle) this.screens.forget(handle);
    const isUsers = handle && (handle.claim.pane || (handle.claim.adopted && lookUp(handle.claim.leader)));
    if (handle && !isUsers) await this.closePane(handle);
    await super.release(run);
  }

  whyNotLeftRunning(run: Run): string | null {
    return claimOf(run)?.pane ? null : "it runs in a terminal that Curfew opened, where nobody would find it";
  }

  /** tmux may take a moment to notice that the pane's process has gone. */
  private async closePane(handle: TmuxHandle): Promise<void> {
    const isClosed = await pollUntil(() => closeDeadPane(handle), { timeoutMs: 3000 });
    if (!isClosed) throw new Error("Its tmux pane did not close.");
  }
}
