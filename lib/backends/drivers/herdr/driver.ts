import path from "node:path";
import pLimit from "p-limit";
import type { Judgement } from "@/lib/backends/harnesses/activity";
import { inspector, lookUp } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { idOf } from "@/lib/backends/processes/types";
import { CurfewError, messageOf } from "@/lib/util/errors";
import type {
  Adoption,
  Candidate,
  Driver,
  Health,
  Observation,
  Run,
  StopOptions,
  StopResult,
  Terminal,
} from "../contract";
import { isUnderShell } from "../local/foreground";
import { claimOf, LOCAL_CAPABILITIES, LocalDriver, UNDER_A_SHELL } from "../local/local-driver";
import type { Machine } from "../local/machine";
import { StagedTexts } from "../staged-texts";
import { ask, findSockets, type HerdrPane, sessionNameOf } from "./client";
import { awaitForgotten, closeOwnPane } from "./closing";
import {
  type FoundPane,
  findAgentPanes,
  findPane,
  type HerdrHandle,
  handleOf,
  hostOf,
  listPanes,
  paneProcessOf,
  pidOf,
  readPane,
} from "./panes";
import { markPane, requireVacantPane } from "./tool-pane";

/** Herdr removes a pane when its process ends. This one stays until Curfew has saved the screen and closed it. */
const HOLDER = ["/bin/sh", "-c", 'trap : INT QUIT; "$@"; exec sleep 2147483647', "sh"];

/** Herdr sets these in each pane. With those of its last pane, a woken agent's hooks would report there. */
const PANE_VARIABLE = /^HERDR_(PANE_ID|TAB_ID|WORKSPACE_ID|SOCKET_PATH)$/;

const ACTIVITIES: Record<string, Judgement["activity"]> = {
  working: "working",
  blocked: "waiting",
  idle: "idle",
  done: "idle",
};
const KEYS: Record<string, string> = { Escape: "esc", BSpace: "backspace" };

/** Herdr reads one pane a call, so a large fleet's screens are read in turn. */
const READS_PER_LOOK = 40;

/** Agents in Herdr's panes. They are this machine's processes, so the sweep is the same as on tmux. */
export class HerdrDriver extends LocalDriver implements Driver {
  readonly capabilities = { ...LOCAL_CAPABILITIES, terminal: true };
  override readonly isExperimental = true;
  private readonly staged: StagedTexts;
  /** By run id, the one that was read longest ago first. */
  private readonly screens = new Map<string, string>();

  constructor(
    machine: Machine,
    private readonly namedSocket: string | undefined,
  ) {
    super(machine);
    this.staged = new StagedTexts(machine.options.homeRoot);
  }

  async health(): Promise<Health> {
    if (findSockets(this.namedSocket).length === 0)
      return { status: "missing", detail: "No Herdr socket was found." };
    const { socket, version, protocol } = await this.firstAnswering();
    return { status: "ok", detail: `Herdr ${version} (protocol ${protocol}) at ${socket}` };
  }

  override async validate(launch: Launch, run?: Run): Promise<void> {
    const socket = await this.socketFor(launch);
    await super.validate(launch, run);
    if (launch.session) await requireVacantPane(socket, launch.session);
  }

  async spawn(run: Run, launch: Launch): Promise<HerdrHandle> {
    const socket = await this.socketFor(launch);
    if (!this.folders.wasLaunched(run)) {
      if (launch.session) await requireVacantPane(socket, launch.session);
      const env = Object.fromEntries(
        Object.entries(launch.env).filter(([name]) => !PANE_VARIABLE.test(name)),
      );
      const command = [...HOLDER, ...this.prepare(run, { ...launch, env }, "terminal")];
      const { tab } = await ask(socket, "workspace.create", {
        cwd: launch.directory,
        label: path.basename(launch.directory),
        focus: false,
      });
      // This replaces the new workspace's shell, so nothing is typed.
      await ask(socket, "layout.apply", {
        tab_id: tab.tab_id,
        focus: false,
        root: { type: "pane", command, cwd: "/", label: run.runId },
      });
    }
    const claim = await this.folders.awaitClaim(run);
    const pane = (await listPanes(socket)).find(({ label }) => label === run.runId);
    if (pane && launch.session) await markPane(socket, pane, launch.session);
    const holder = pane && inspector().read(await pidOf(socket, pane));
    const hosted = { ...claim, host: holder ? hostOf(holder) : null };
    this.tracker.register(run.agentId, hosted);
    const paneProcess = holder ? idOf(holder) : undefined;
    return { version: 1, socket, terminalId: pane?.terminal_id ?? "", paneProcess, claim: hosted };
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    // Another local backend's runs are among them, and their handles have no terminal id.
    const spawned = new Set(
      known.flatMap((run) => {
        const handle = handleOf(run);
        return (handle?.terminalId && !handle.claim.adopted && paneProcessOf(handle)?.pid) || [];
      }),
    );
    return (await this.findPanes())
      .filter(({ table, leader, agent }) => !spawned.has(leader.pid) && !this.isTaken(table, agent, known))
      .map(({ candidate }) => candidate);
  }

  async adopt(run: Run, candidateId: string): Promise<Adoption> {
    const found = (await this.findPanes()).find(({ candidate }) => candidate.id === candidateId);
    if (!found)
      throw new CurfewError("NOT_FOUND", "That pane has closed.", "Run `curfew adopt` to see what is there.");
    const adoption = await found.adoption();
    return { ...adoption, handle: await this.contain(run, adoption.handle) };
  }

  protected async survey(runs: Run[]): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    const panes = new Map<string, HerdrPane | null | Error>();
    await Promise.all(
      runs.map(async (run) =>
        panes.set(run.runId, await findPane(handleOf(run)).catch((error: Error) => error)),
      ),
    );
    const order = [...this.screens.keys()];
    const stalest = runs
      .toSorted((a, b) => order.indexOf(a.runId) - order.indexOf(b.runId))
      .slice(0, READS_PER_LOOK);
    await pLimit(8).map(stalest, async (run) => {
      const pane = panes.get(run.runId);
      const screen =
        pane &&
        !(pane instanceof Error) &&
        (await readPane(handleOf(run)?.socket ?? "", pane).catch(() => null));
      if (typeof screen !== "string") return;
      this.screens.delete(run.runId);
      this.screens.set(run.runId, screen);
    });

    return (run, table, owned) => {
      const pane = panes.get(run.runId);
      if (pane instanceof Error) return { state: "unknown", cause: messageOf(pane) };
      if (!this.isRunning(run, table)) return this.gone(owned, this.folders.readExit(run));
      const activity = ACTIVITIES[pane?.agent_status ?? ""];
      const reported = activity && { activity, evidence: `Herdr says that it is ${pane?.agent_status}.` };
      return { ...this.alive(owned, this.screens.get(run.runId) ?? ""), reported };
    };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const pane = await findPane(handleOf(run));
    return (
      (pane && (await readPane(handleOf(run)?.socket ?? "", pane, lines))) ??
      this.screens.get(run.runId) ??
      null
    );
  }

  override async readTerminal(run: Run): Promise<Terminal | null> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    const leader = handle && lookUp(handle.claim.leader);
    const screen = pane && leader && (await readPane(handle.socket, pane));
    if (typeof screen !== "string" || !leader) return null;
    // Herdr does not say where the cursor is. A last line that ends in a prompt is where a program reads.
    const last = screen.split("\n").at(-1) ?? "";
    const cursorLine = /[>❯›»]/.test(last) ? last : "";
    return {
      screen,
      cursorLine,
      isShell: await this.isHostInFront(run, leader),
      isUnderShell: isUnderShell(leader),
    };
  }

  override async stageText(run: Run, id: string, text: string): Promise<void> {
    await this.paneForInput(run);
    this.staged.put(run, id, text);
  }

  override async pasteStaged(run: Run, id: string): Promise<void> {
    const { socket, pane_id } = await this.paneForInput(run);
    const text = this.staged.take(run, id);
    if (text !== null) await ask(socket, "pane.send_input", { pane_id, text });
  }

  override async pressKey(run: Run, key: string): Promise<void> {
    const { socket, pane_id } = await this.paneForInput(run);
    await ask(socket, "pane.send_keys", {
      pane_id,
      keys: [KEYS[key] ?? key.toLowerCase().replace(/^c-/, "ctrl+")],
    });
  }

  override async discardStaged(run: Run, id: string): Promise<void> {
    this.staged.take(run, id);
  }

  override async eraseTyped(run: Run, count: number): Promise<void> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    if (!handle || !pane) return;
    await ask(handle.socket, "pane.send_keys", {
      pane_id: pane.pane_id,
      keys: Array(count).fill("backspace"),
    });
  }

  override freezeObstacle(run: Run): string | null {
    const claim = claimOf(run);
    return claim?.shell && !claim.cgroup ? UNDER_A_SHELL : null;
  }

  /** The processes go first, because Herdr gives a closed pane's programs under a second. */
  override async stop(run: Run, request: StopOptions): Promise<StopResult> {
    const handle = handleOf(run);
    const result = await super.stop(run, request);
    if (!handle || result.survivors.length > 0) return result;
    // When Herdr restarts, it resumes the agent of each pane that still has one on record.
    if (!handle.claim.adopted) await this.closePane(run, handle);
    const warning = handle.claim.adopted && (await awaitForgotten(handle, request.abort));
    return warning ? { ...result, warnings: [...result.warnings, warning] } : result;
  }

  override async release(run: Run): Promise<void> {
    const handle = handleOf(run);
    if (handle && !handle.claim.adopted) await this.closePane(run, handle);
    this.screens.delete(run.runId);
    this.staged.clear(run);
    await super.release(run);
  }

  private async closePane(run: Run, handle: HerdrHandle): Promise<void> {
    const pane = await findPane(handle);
    if (!pane) return;
    const screen = await readPane(handle.socket, pane, Number.POSITIVE_INFINITY);
    if (screen) this.screens.set(run.runId, screen);
    await closeOwnPane(handle, pane);
  }

  private async findPanes(): Promise<FoundPane[]> {
    const found = await Promise.allSettled(
      findSockets(this.namedSocket).map((socket) => findAgentPanes(socket, this.options)),
    );
    return found.flatMap((panes) => (panes.status === "fulfilled" ? panes.value : []));
  }

  private async socketFor({ session }: Launch): Promise<string> {
    const sockets = findSockets(this.namedSocket);
    if (!session) return (await this.firstAnswering(sockets)).socket;
    const own = sockets.filter((socket) => sessionNameOf(socket) === session.server);
    if (own.length > 0) return (await this.firstAnswering(own)).socket;
    throw new CurfewError(
      "UNAVAILABLE",
      `The Herdr session ${session.server}, where its tool looks for it, is not running.`,
      "Start that session, and try again.",
    );
  }

  private async firstAnswering(
    sockets = findSockets(this.namedSocket),
  ): Promise<{ socket: string; version: string; protocol: number }> {
    let failure: unknown = new CurfewError(
      "UNAVAILABLE",
      "No Herdr socket was found.",
      "Start Herdr, or set the backend's `socket`.",
    );
    for (const socket of sockets) {
      try {
        return { socket, ...(await ask(socket, "ping")) };
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  private async paneForInput(run: Run): Promise<HerdrPane & { socket: string }> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    return {
      ...(await this.requireInput(run, pane, handle && lookUp(handle.claim.leader))),
      socket: handle?.socket ?? "",
    };
  }
}
