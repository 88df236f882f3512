import { setTimeout as sleep } from "node:timers/promises";
import { Cgroup } from "@/lib/backends/processes/cgroup";
import { lookUp } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import { keyOf } from "@/lib/backends/processes/types";
import { messageOf } from "@/lib/util/errors";
import { KeyedMutex } from "@/lib/util/keyed-mutex";
import { candidateGone, summarise } from "../answers";
import type {
  Adoption,
  Candidate,
  Driver,
  Freezer,
  Handle,
  Health,
  Inspection,
  Observation,
  ProcessSummary,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { claimOf } from "../local/claims";
import { LocalFreezer } from "../local/freezer";
import { LocalDriver } from "../local/local-driver";
import { clientOf } from "./client";
import { findSessions } from "./discovery";
import { handleFor, handleOf, type SessionHandle } from "./handle";
import { configOf, exitOf, type Job, readJob, readRoster, shortIdOf } from "./records";
import { Screens } from "./screens";
import { isRunning, locate, type RunningSession } from "./sessions";
import { startSession } from "./start";
import { stopSession } from "./stop";
import { AttachedTerminal, type Target } from "./terminal";

/** `claude respawn`, and an update, take a session off the daemon's list for a moment. */
const RESPAWN_GAP_MS = 500;

const DAEMON =
  "It is Claude Code's daemon, a background server that other agents may use. Its sessions go on.";

/** Claude Code's background sessions. The daemon may move one to a new process, so each use first finds the current one. */
export class ClaudeBackgroundDriver extends LocalDriver implements Driver {
  override readonly canSpawn = false;
  readonly keepsOwnOptions = true;
  readonly terminal = new AttachedTerminal(this.options.homeRoot, (run) => this.attachable(run));
  readonly freezer: Freezer = {
    obstacle: () => null,
    freeze: (run) => this.holding(run, () => this.freeze(run)),
    thaw: async (run) => this.processFreezer.thaw(await this.follow(run)),
  };
  private readonly processFreezer = new LocalFreezer(this.machine, () => null);
  private readonly screens = new Screens();
  /** Two first clients would each start a daemon. */
  private readonly starts = new KeyedMutex();
  /** By run id: the handle of its latest process, where that is not the stored one. */
  private readonly moved = new Map<string, SessionHandle>();
  /** By agent id: the session that a wake started, where the adopted one could not be respawned. */
  private readonly successors = new Map<string, Job>();
  /** Ids of the runs that are being stopped or frozen. */
  private readonly held = new Set<string>();

  async health(): Promise<Health> {
    return { status: "ok", detail: "Built in. It finds Claude Code's background sessions." };
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const table = await scanProcesses();
    const own = known.filter((run) => claimOf(run)?.job);
    const workers = own.map((run) => claimOf(this.latest(run))?.main);
    const taken = new Set(workers.flatMap((id) => (id && table.find(id) ? id.pid : [])));
    const jobs = new Set(own.map((run) => this.jobOf(run)));
    return findSessions(this.machine, table, taken)
      .filter(({ session }) => !jobs.has(session.job))
      .map(({ candidate }) => candidate);
  }

  async adopt(run: Run, candidateId: string): Promise<Adoption> {
    const found = findSessions(this.machine, await scanProcesses(), new Set()).find(
      ({ candidate }) => candidate.id === candidateId,
    );
    if (!found) throw candidateGone("That background session has ended.");
    const { session, candidate, options } = found;
    const client = clientOf(session);
    const { program = ["claude"], env = {} } = client ?? {};
    return {
      handle: await this.take(run, session),
      launch: { command: [...program, ...options], directory: candidate.directory, env },
      obstacle: client ? null : "Its environment could not be read when it was adopted.",
    };
  }

  async spawn(run: Run, launch: Launch): Promise<Handle> {
    const session = await this.starts.runExclusive(configOf(run.origin ?? ""), () =>
      startSession(run, launch, this.options.homeRoot),
    );
    return this.take(run, session);
  }

  override async observe(runs: Run[]): Promise<Map<string, Observation>> {
    const seen = await this.observeOnce(runs);
    const justGone = runs.filter((run) => run.handle && seen.get(run.runId)?.state === "gone");
    if (justGone.length === 0) return seen;
    await sleep(RESPAWN_GAP_MS);
    return new Map([...seen, ...(await this.observeOnce(justGone))]);
  }

  /** `claude attach`, and a reply in its list of agents, start a stopped session again. */
  async observeDormant(runs: Run[]): Promise<Map<string, Handle>> {
    const woken = new Map<string, Handle>();
    for (const run of runs) {
      const job = this.jobOf(run);
      try {
        const session =
          job && readRoster(configOf(job)).entries.has(job) && locate(await scanProcesses(), job);
        if (session && isRunning(session)) woken.set(run.runId, handleFor(session));
      } catch {
        // An unreadable list says nothing, and the next look reads it again.
      }
    }
    return woken;
  }

  override async inspect(run: Run): Promise<Inspection> {
    const { processes, spared } = await super.inspect(await this.follow(run));
    return { processes, spared: await this.withDaemon(run, spared) };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const screen = this.terminal.isAttached(run)
      ? await (await this.terminal.lastScreenOf(run)?.read())?.screen
      : await this.screens.read(run, () => this.targetOf(run));
    return screen?.split("\n").slice(-lines).join("\n") ?? null;
  }

  override stop(run: Run, options: StopOptions): Promise<StopResult> {
    return this.holding(run, async () => {
      const job = this.jobOf(run);
      if (!job) return super.stop(run, options);
      const result = await stopSession(this.machine, await this.follow(run), job, options);
      return { ...result, spared: await this.withDaemon(run, result.spared) };
    });
  }

  override async release(run: Run): Promise<void> {
    this.terminal.release(run);
    this.screens.forget(run);
    await super.release(this.latest(run));
    this.moved.delete(run.runId);
  }

  /** The daemon runs it, also after a wake. */
  whyNotLeftRunning(): null {
    return null;
  }

  /** None while it is frozen: the daemon answers an attach to a silent session by restarting it. */
  attachCommand(run: Run): string[] | null {
    const claim = handleOf(this.latest(run))?.claim;
    const host = claim && lookUp(claim.leader);
    if (!claim || !host || this.isFrozen(run)) return null;
    const client = clientOf({ daemon: null, host });
    if (!client) return null;
    const { HOME, CLAUDE_CONFIG_DIR } = client.env;
    const config = CLAUDE_CONFIG_DIR ? [`CLAUDE_CONFIG_DIR=${configOf(claim.job)}`] : [];
    const place = ["-u", "CLAUDE_CONFIG_DIR", ...(HOME ? [`HOME=${HOME}`] : []), ...config];
    return ["env", ...place, ...client.program, "attach", shortIdOf(claim.job)];
  }

  close(): void {
    this.terminal.close();
  }

  protected async survey(): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    return (run, table, owned) => {
      const { claim, since } = handleOf(run) as SessionHandle;
      const task = readJob(claim.job)?.detail || undefined;
      if (claim.main && table.find(claim.main)) return { ...this.alive(owned, null), task };
      const { worker, isSupervised } = locate(table, claim.job);
      if (!worker && !isSupervised) {
        const exit = exitOf(claim.job, since);
        return { ...this.gone(owned, exit), ...(exit && { isOwnEnd: true }) };
      }
      const evidence = "Its process has died, and Claude Code's daemon is starting it again.";
      return { ...this.alive(owned, null), task, reported: { activity: "unknown", evidence } };
    };
  }

  private async observeOnce(runs: Run[]): Promise<Map<string, Observation>> {
    const unknown = new Map<string, Observation>();
    const following = runs.map((run) =>
      (run.handle ? this.follow(run) : Promise.resolve(run)).catch((error) => {
        unknown.set(run.runId, { state: "unknown", cause: messageOf(error) });
        return [];
      }),
    );
    const followed = (await Promise.all(following)).flat();
    const seen = await super.observe(followed);
    // Its terminal host ends with it, if a moment later, so that says nothing of why it ended.
    for (const observation of seen.values()) if (observation.state === "gone") observation.hasHost = false;
    return new Map([...seen, ...unknown]);
  }

  private async freeze(run: Run): ReturnType<Freezer["freeze"]> {
    const current = await this.follow(run);
    const job = this.jobOf(run);
    const session = job ? locate(await scanProcesses(), job) : null;
    // Between two of its processes, nothing that could be frozen keeps the next from starting.
    if (session?.isSupervised && session.daemon && !session.worker)
      return { held: [], escaped: [summarise(session.daemon)] };
    const result = await this.processFreezer.freeze(current);
    return { ...result, spared: await this.withDaemon(run, result.spared ?? []) };
  }

  /** Keeps Curfew's own `claude attach` away meanwhile, because it would bring the session back. */
  private async holding<T>(run: Run, work: () => Promise<T>): Promise<T> {
    this.held.add(run.runId);
    this.terminal.detach(run.runId);
    try {
      return await work();
    } finally {
      this.held.delete(run.runId);
    }
  }

  private jobOf(run: Run): Job | null {
    return claimOf(run)?.job ?? (run.origin ? (this.successors.get(run.agentId) ?? run.origin) : null);
  }

  private latest(run: Run): Run {
    return { ...run, handle: (run.handle && this.moved.get(run.runId)) ?? run.handle };
  }

  /** The run, with the handle of the process that runs its session now. */
  private async follow(run: Run): Promise<Run> {
    const latest = this.latest(run);
    const [job, main] = [this.jobOf(run), claimOf(latest)?.main];
    if (job && run.origin && job !== run.origin) this.successors.set(run.agentId, job);
    if (!job || (main && lookUp(main))) return latest;
    const session = locate(await scanProcesses(), job);
    if (!isRunning(session)) return latest;
    const handle = await this.take(run, session);
    if (run.handle) this.moved.set(run.runId, handle);
    return { ...run, handle };
  }

  /** Makes the session's process the agent's, in place of any earlier one. */
  private async take(run: Run, session: RunningSession): Promise<SessionHandle> {
    const { roots = [], isOver } = this.tracker.jobStateOf(run.agentId) ?? {};
    if (isOver || !roots.some((root) => keyOf(root) === keyOf(session.worker)))
      this.tracker.unregister(run.agentId);
    if (session.job === run.origin) this.successors.delete(run.agentId);
    const handle = await this.contain(run, handleFor(session));
    this.tracker.register(run.agentId, handle.claim);
    return handle;
  }

  private isFrozen(run: Run): boolean {
    const { main, cgroup } = claimOf(this.latest(run)) ?? {};
    return Boolean(
      (main && lookUp(main)?.state === "stopped") || (cgroup && new Cgroup(cgroup).state()?.frozen),
    );
  }

  private async targetOf(run: Run): Promise<Target | null> {
    const job = claimOf(run)?.job;
    const session = job ? locate(await scanProcesses(), job) : null;
    const client = isRunning(session) && session.isSupervised && clientOf(session);
    return job && client ? { client, id: shortIdOf(job) } : null;
  }

  private async attachable(run: Run): Promise<Target | null> {
    const target = await this.targetOf(run);
    const isEnding = readJob(claimOf(run)?.job ?? "")?.state === "stopped";
    return isEnding || this.held.has(run.runId) || this.isFrozen(run) ? null : target;
  }

  private async withDaemon(run: Run, spared: ProcessSummary[]): Promise<ProcessSummary[]> {
    const job = claimOf(run)?.job;
    const daemon = job && locate(await scanProcesses(), job).daemon;
    if (!daemon) return spared;
    const others = spared.filter(({ pid }) => pid !== daemon.pid);
    return [{ pid: daemon.pid, name: daemon.name, reason: DAEMON }, ...others];
  }
}
