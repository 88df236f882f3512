import path from "node:path";
import pLimit from "p-limit";
import type { Judgement } from "@/lib/backends/harnesses/activity";
import { inspector } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { idOf } from "@/lib/backends/processes/types";
import { messageOf } from "@/lib/util/errors";
import { candidateGone } from "../answers";
import type {
  Adoption,
  Candidate,
  Driver,
  Health,
  Observation,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { claimOf } from "../local/claims";
import { LocalFreezer, UNDER_A_SHELL } from "../local/freezer";
import { LocalDriver } from "../local/local-driver";
import type { Machine } from "../local/machine";
import { StagedTexts } from "../staged-texts";
import { ask, findSockets, type HerdrPane } from "./client";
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
import { firstAnswering, socketFor } from "./sessions";
import { HerdrTerminal } from "./terminal";
import { markPane, requireVacantPane } from "./tool-pane";

/** Herdr removes a pane when its process ends. This wrapper keeps it open until Curfew has saved the screen and closed it. */
const HOLDER = ["/bin/sh", "-c", 'trap : INT QUIT; "$@"; exec sleep 2147483647', "sh"];

/** Herdr sets these in each pane. With those of its last pane, a woken agent's hooks would report there. */
const PANE_VARIABLE = /^HERDR_(PANE_ID|TAB_ID|WORKSPACE_ID|SOCKET_PATH)$/;

const ACTIVITIES: Record<string, Judgement["activity"]> = {
  working: "working",
  blocked: "waiting",
  idle: "idle",
  done: "idle",
};

/** Herdr reads one pane a call, so a large fleet's screens are read a few at each look. */
const READS_PER_LOOK = 40;

function freezeObstacle(run: Run): string | null {
  const claim = claimOf(run);
  return claim?.shell && !claim.cgroup ? UNDER_A_SHELL : null;
}

/** Agents in Herdr's panes. They are this machine's processes, so the sweep is the same as on tmux. */
export class HerdrDriver extends LocalDriver implements Driver {
  readonly isExperimental = true;
  private readonly staged = new StagedTexts(this.options.homeRoot);
  readonly terminal = new HerdrTerminal(this.tracker, this.staged);
  readonly freezer = new LocalFreezer(this.machine, freezeObstacle);
  /** By run id, least recently read first. */
  private readonly screens = new Map<string, string>();

  constructor(
    machine: Machine,
    private readonly namedSocket: string | undefined,
  ) {
    super(machine);
  }

  async health(): Promise<Health> {
    const sockets = findSockets(this.namedSocket);
    if (sockets.length === 0) return { status: "missing", detail: "No Herdr socket was found." };
    const { socket, version, protocol } = await firstAnswering(sockets);
    return { status: "ok", detail: `Herdr ${version} (protocol ${protocol}) at ${socket}` };
  }

  override async validate(launch: Launch, run?: Run): Promise<void> {
    const socket = await socketFor(findSockets(this.namedSocket), launch);
    await super.validate(launch, run);
    if (launch.session) await requireVacantPane(socket, launch.session);
  }

  async spawn(run: Run, launch: Launch): Promise<HerdrHandle> {
    const socket = await socketFor(findSockets(this.namedSocket), launch);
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
    if (!found) throw candidateGone("That pane has closed.");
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

  /** The processes go first, because Herdr gives a closed pane's programs under a second. */
  override async stop(run: Run, options: StopOptions): Promise<StopResult> {
    const handle = handleOf(run);
    const result = await super.stop(run, options);
    if (!handle || result.survivors.length > 0) return result;
    // When Herdr restarts, it resumes the agent of each pane that still has one on record.
    if (!handle.claim.adopted) await this.closePane(run, handle);
    const warning = handle.claim.adopted && (await awaitForgotten(handle, options.abort));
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
}
