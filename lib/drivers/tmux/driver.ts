import { setTimeout as sleep } from "node:timers/promises";
import { CurfewError, messageOf } from "@/lib/errors";
import { inspector, lookUp } from "@/lib/processes/inspector";
import type { Owned } from "@/lib/processes/ownership";
import { type ProcessTable, scanProcesses } from "@/lib/processes/table";
import type { Tracker } from "@/lib/processes/tracker";
import { idOf, keyOf } from "@/lib/processes/types";
import { groupBy } from "@/lib/util/collections";
import { newSecret } from "@/lib/util/ids";
import { pollUntil } from "@/lib/util/wait";
import type {
  Adoption,
  Candidate,
  Capabilities,
  Driver,
  Health,
  Input,
  Launch,
  Observation,
  Run,
} from "../contract";
import { claimOf, LocalDriver } from "../local/local-driver";
import type { RunFolders } from "../local/run-folders";
import { chain, isInstalled, ownSocket, requireTmux, tmuxOrThrow, version } from "./client";
import { adoptPane, findUserPanes } from "./discovery";
import { foregroundOf, isAtPrompt } from "./foreground";
import { startSession } from "./own-server";
import {
  closeDeadPane,
  findPane,
  handleOf,
  isServerAlive,
  listPanes,
  matchPane,
  type Pane,
  type TmuxHandle,
} from "./panes";
import { captureHistory, ScreenCache } from "./screens";

/** Agent CLIs take an Enter that follows a paste too closely as a line break. */
const PASTE_SETTLE_MS = 600;

/** Spawns agents on a tmux server of Curfew's own, and adopts panes from the user's servers. */
export class TmuxDriver extends LocalDriver implements Driver {
  readonly capabilities: Capabilities = { terminal: true, adopt: true };
  private readonly socket: string;
  private readonly screens = new ScreenCache();

  constructor(tracker: Tracker, folders: RunFolders, homeRoot: string) {
    super(tracker, folders);
    this.socket = ownSocket(homeRoot);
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

  override async validate(launch: Launch): Promise<void> {
    requireTmux();
    await super.validate(launch);
  }

  async spawn(run: Run, launch: Launch): Promise<TmuxHandle> {
    if (!this.folders.wasLaunched(run)) {
      await startSession(this.socket, run.runId, this.folders.prepare(run, launch, "terminal"));
    }
    const claim = await this.folders.awaitClaim(run);
    // After a reboot there is a claim to nothing and no server, which is a run that has ended.
    const panes = await listPanes(this.socket).catch((error) => {
      if (lookUp(claim.leader)) throw error;
      return new Map<string, Pane>();
    });
    const pane = [...panes.values()].find(({ session }) => session === run.runId);
    const server = pane && inspector.read(pane.serverPid);
    const hosted = { ...claim, host: server ? idOf(server) : null };
    this.tracker.register(run.agentId, hosted);
    return {
      version: 1,
      adopted: false,
      socket: this.socket,
      paneId: pane?.id ?? "",
      endsAtPrompt: false,
      claim: hosted,
    };
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const taken = new Set(known.flatMap((run) => claimOf(run)?.leader ?? []).map(keyOf));
    return (await findUserPanes())
      .filter(({ leader }) => !taken.has(keyOf(leader)))
      .map(({ candidate }) => candidate);
  }

  async adopt(candidateId: string): Promise<Adoption> {
    const found = (await findUserPanes()).find(({ candidate }) => candidate.id === candidateId);
    if (!found)
      throw new CurfewError("NOT_FOUND", "That pane has closed.", "Run `curfew adopt` to see what is there.");
    return adoptPane(found);
  }

  protected async survey(runs: Run[]): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    const panes = new Map<TmuxHandle, Pane>();
    const failures = new Map<string, string>();
    const hosted = runs.flatMap((run) => handleOf(run) ?? []).filter(isServerAlive);
    await Promise.all(
      [...groupBy(hosted, ({ socket }) => socket)].map(async ([socket, handles]) => {
        try {
          const listed = await listPanes(socket);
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
      const shell = handle.endsAtPrompt && table.find(handle.claim.leader);
      const isBackAtPrompt =
        shell && isAtPrompt(table, shell) && !(handle.claim.main && table.find(handle.claim.main));
      if (this.isRunning(run, table) && !isBackAtPrompt)
        return this.alive(owned, pane ? this.screens.get(pane) : "");
      return this.gone(
        owned,
        this.folders.readExit(run) ?? (handle.adopted && pane?.dead ? pane.exit : null),
      );
    };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const pane = await findPane(handleOf(run));
    return pane && captureHistory(pane, lines);
  }

  async sendInput(run: Run, input: Input): Promise<void> {
    const pane = await findPane(handleOf(run));
    const table = await scanProcesses();
    const leader = pane && !pane.dead && table.at(pane.pid);
    if (!pane || !leader)
      throw new CurfewError("FAILED_PRECONDITION", "Its terminal has closed.", "Check its status.");
    if (foregroundOf(table, leader).job.length === 0) {
      throw new CurfewError(
        "FAILED_PRECONDITION",
        "Its pane is at a shell prompt, where a message would run as a command.",
        "Attach to the pane to type there.",
      );
    }
    if ("text" in input) {
      const buffer = `curfew-${newSecret().slice(0, 12)}`;
      const paste = ["paste-buffer", "-p", "-d", "-b", buffer, "-t", pane.id];
      await tmuxOrThrow(pane.socket, chain([["load-buffer", "-b", buffer, "-"], paste]), input.text);
      await sleep(PASTE_SETTLE_MS);
    }
    await tmuxOrThrow(pane.socket, ["send-keys", "-t", pane.id, "key" in input ? input.key : "Enter"]);
  }

  attachCommand(run: Run): string[] | null {
    const handle = handleOf(run);
    return handle && isServerAlive(handle)
      ? ["tmux", "-S", handle.socket, "attach", "-t", handle.paneId]
      : null;
  }

  freezeObstacle(run: Run): string | null {
    const handle = handleOf(run);
    if (!handle?.adopted) return null;
    return handle.claim.shell
      ? "It runs under an interactive shell, which would take the terminal from it for good."
      : "tmux resumes a pane's own process as soon as it is stopped.";
  }

  override async release(run: Run): Promise<void> {
    const handle = handleOf(run);
    if (handle) this.screens.forget(handle);
    const leader = handle && lookUp(handle.claim.leader);
    if (handle?.adopted && leader) {
      // The agent ended and the pane's shell lives on. That shell and its jobs are the user's again.
      this.tracker.forget(run.agentId, (id) => lookUp(id)?.sessionId === leader.sessionId);
    } else if (handle) {
      await this.closePane(handle);
    }
    await super.release(run);
  }

  /** tmux may take a moment to notice that the pane's process has gone. */
  private async closePane(handle: TmuxHandle): Promise<void> {
    const isClosed = await pollUntil(
      async () => {
        const pane = await findPane(handle);
        if (pane?.dead) await closeDeadPane(pane).catch(() => {});
        return pane === null;
      },
      { timeoutMs: 3000 },
    );
    if (!isClosed) throw new Error("Its tmux pane did not close.");
  }
}
