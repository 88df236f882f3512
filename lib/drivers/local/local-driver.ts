import { CurfewError, messageOf } from "@/lib/errors";
import { type Disk, localDisk } from "@/lib/git/disk";
import { freeze, isHeld, type Look, thaw } from "@/lib/processes/freeze";
import { inspector, lookUp } from "@/lib/processes/inspector";
import type { Claim, Owned, Spared } from "@/lib/processes/ownership";
import { isPidInUse } from "@/lib/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/processes/table";
import { type Termination, terminate } from "@/lib/processes/terminate";
import type { Tracker } from "@/lib/processes/tracker";
import { idOf, type ProcessInfo } from "@/lib/processes/types";
import { sumBy } from "@/lib/util/collections";
import { findProgram, isDirectory } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import { BaseDriver, NO_CAPABILITIES } from "../base-driver";
import type {
  Alive,
  ExitStatus,
  FreezeResult,
  Handle,
  Inspection,
  Launch,
  Observation,
  ProcessSummary,
  Run,
  StopRequest,
  StopResult,
} from "../contract";
import { sharedAmong } from "../tmux/shared-server";
import { type RunFolders, UNKNOWN_EXIT } from "./run-folders";

export interface LocalHandle extends Handle {
  version: 1;
  claim: Claim;
}

export interface LocalOptions {
  homeRoot: string;
  packageRoot: string;
  isAgentCli(commandLine: string[]): boolean;
  /** A server that an agent CLI leaves running for all its sessions. */
  isSharedService(commandLine: string[]): boolean;
  /** Where agent CLIs outside tmux are looked for. Empty for everywhere. */
  discoverWithin: string[];
}

export interface Machine {
  options: LocalOptions;
  tracker: Tracker;
  folders: RunFolders;
}

export const LOCAL_CAPABILITIES = { ...NO_CAPABILITIES, spawn: true, adopt: true, freeze: true, local: true };

export const UNDER_A_SHELL =
  "It runs under an interactive shell, which would take the terminal from it for good.";

const DEATH_CHECK_MS = 400;
const TICKS_PER_WRAPPER_CHECK = 5;

const INEXACT_WARNING =
  "Without /proc, a daemon that detached and cleared its environment could not be tracked.";

const ADOPTED_WARNING =
  "Curfew did not start this agent, so it could not track a process that had already detached from it.";

export function claimOf(run: Run): Claim | null {
  return (run.handle as LocalHandle | null)?.claim ?? null;
}

function summarise({ pid, name, start, memoryBytes }: ProcessInfo): ProcessSummary {
  return { pid, name, start, memoryBytes };
}

function summariseSpared({ process, reason }: Spared): ProcessSummary {
  return { pid: process.pid, name: process.name, reason };
}

/** What the drivers for this machine share: everything that is done to processes. */
export abstract class LocalDriver extends BaseDriver {
  readonly isOnThisMachine = true;
  protected readonly tracker: Tracker;
  protected readonly folders: RunFolders;
  protected readonly options: LocalOptions;
  /** By run id. */
  private readonly mainPids = new Map<string, { pid: number; adopted: boolean }>();

  constructor({ tracker, folders, options }: Machine) {
    super();
    this.tracker = tracker;
    this.folders = folders;
    this.options = options;
  }

  /** Reads the backend once for all these runs, and returns how to judge each against a later scan. */
  protected abstract survey(
    runs: Run[],
  ): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation>;

  override onDeath(listener: (runId: string) => void): () => void {
    const stopWatching = this.folders.onExit(listener);
    // An adopted agent has no wrapper to say so. A wrapper can be killed too, but that is rare.
    let ticks = 0;
    const timer = setInterval(() => {
      const checksAll = ++ticks % TICKS_PER_WRAPPER_CHECK === 0;
      for (const [runId, { pid, adopted }] of this.mainPids)
        if ((adopted || checksAll) && !isPidInUse(pid) && this.mainPids.delete(runId)) listener(runId);
    }, DEATH_CHECK_MS).unref();
    return () => {
      stopWatching();
      clearInterval(timer);
    };
  }

  async validate({ command: [program = ""], directory, env }: Launch): Promise<void> {
    if (!isDirectory(directory)) {
      throw new CurfewError(
        "INVALID_ARGUMENT",
        `The directory ${directory} does not exist.`,
        "Create it, or give another.",
      );
    }
    if (!findProgram(program, env.PATH, directory)) {
      const hint = /\s/.test(program)
        ? "Give the program and its arguments as separate words, or run them with `sh -c`."
        : "Check its spelling and that it is executable, or give its full path.";
      throw new CurfewError("INVALID_ARGUMENT", `The command "${program}" was not found.`, hint);
    }
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    for (const run of runs) {
      const claim = claimOf(run);
      if (claim) this.tracker.register(run.agentId, claim);
    }
    try {
      const judge = await this.survey(runs);
      const table = await scanProcesses();
      const observations = runs.map((run): [string, Observation] => {
        const owned = this.tracker.owned(table, run.agentId, claimOf(run));
        const main = claimOf(run)?.main;
        if (main && table.find(main))
          this.mainPids.set(run.runId, { pid: main.pid, adopted: claimOf(run)?.adopted ?? false });
        return [run.runId, run.handle ? judge(run, table, owned) : this.gone(owned, null)];
      });
      this.tracker.save(table);
      return new Map(observations);
    } catch (error) {
      return new Map(runs.map((run) => [run.runId, { state: "unknown", cause: messageOf(error) }]));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    const { members, spared } = await this.lookAt(run)();
    const pids = members.map(({ pid }) => pid);
    const ports = inspector().listeningPorts(pids);
    const commandLines = inspector().commandLines(pids);
    return {
      processes: members.map((member) => ({
        ...summarise(member),
        parentPid: member.parentPid,
        commandLine: shellJoin(commandLines.get(member.pid) ?? []).slice(0, 500),
        state: member.state,
        memoryBytes: member.memoryBytes,
        ports: ports.get(member.pid) ?? [],
      })),
      spared: spared.map(summariseSpared),
    };
  }

  disk(_: Run, directory: string): Disk {
    return localDisk(directory);
  }

  async stop(run: Run, { graceMs, isResumed, abort, beforeSignal }: StopRequest): Promise<StopResult> {
    const started = claimOf(run);
    const isHandedBack = this.isHandedBack(run, isResumed);
    if (isHandedBack) await this.handBack(run);
    const claim = isHandedBack ? null : started;
    const { members, helpers, spared, cgroup } = await terminate({
      look: this.lookAt(isHandedBack ? { ...run, handle: null } : run),
      graceMs,
      shell: claim?.shell ?? null,
      abort,
      beforeSignal: this.recorder(beforeSignal),
    });
    // The agent's own program cannot be spared and the stop still called a success.
    const main = spared.find(({ process }) => process.pid === claim?.main?.pid)?.process;
    const warnings = [claim?.adopted && ADOPTED_WARNING, !cgroup && !inspector().isExact && INEXACT_WARNING];
    return {
      survivors: [...members, ...helpers, ...(main ? [main] : [])].map(summarise),
      spared: spared.map(summariseSpared),
      containment: cgroup ? "cgroup" : "portable",
      warnings: warnings.filter((warning) => typeof warning === "string"),
      exit: this.folders.readExit(run) ?? UNKNOWN_EXIT,
    };
  }

  override async freeze(run: Run): Promise<FreezeResult> {
    const { held, escaped } = await freeze(this.lookAt(run));
    return { held: held.map(summarise), escaped: escaped.map(summarise) };
  }

  override async thaw(run: Run): Promise<ProcessSummary[]> {
    return (await thaw(this.lookAt(run))).map(summarise);
  }

  async release(run: Run): Promise<void> {
    await this.handBack(run);
    this.mainPids.delete(run.runId);
    this.folders.remove(run);
    this.tracker.unregister(run.agentId);
  }

  /** The agent ended before it was asked to, so its shell is the user's, whatever now runs there. */
  protected isHandedBack(run: Run, isResumed: boolean): boolean {
    const claim = claimOf(run);
    return Boolean(!isResumed && claim?.shell && claim.main && !lookUp(claim.main));
  }

  protected recorder(beforeSignal: StopRequest["beforeSignal"]): Termination["beforeSignal"] {
    return (targets, signal) => {
      const ports = inspector().listeningPorts(targets.map(({ pid }) => pid));
      return beforeSignal(
        targets.map((target) => ({ ...summarise(target), signal, ports: ports.get(target.pid) })),
      );
    };
  }

  /** Writes a run's launch script, in a cgroup where one can be made. Returns the command that runs it. */
  protected prepare(run: Run, launch: Launch, output: "terminal" | "file"): string[] {
    return this.folders.prepare(run, launch, output, this.tracker.cgroupFor(run.agentId, process.pid));
  }

  /** Moves an adopted agent's processes into a cgroup, where that is allowed. */
  protected async contain<Adopted extends LocalHandle>(run: Run, handle: Adopted): Promise<Adopted> {
    const cgroup = this.tracker.cgroupFor(run.agentId, handle.claim.leader.pid);
    if (!cgroup) return handle;
    const look = this.lookAt({ ...run, handle });
    // A second round catches what was forked during the first.
    for (let round = 0; round < 2; round++) {
      const { members } = await look();
      if (members.every(({ pid }) => cgroup.admit(pid))) continue;
      for (const pid of cgroup.pids()) cgroup.evict(pid);
      cgroup.remove();
      return handle;
    }
    return { ...handle, claim: { ...handle.claim, cgroup: cgroup.folder } };
  }

  protected alive({ members }: Owned, screen: string | null): Alive {
    return {
      state: "alive",
      cpuMs: sumBy(members, (member) => member.cpuMs),
      memoryBytes: sumBy(members, (member) => member.memoryBytes),
      processCount: members.length,
      localProcesses: members.map(idOf),
      held: members.length > 0 && members.every(isHeld),
      screen,
    };
  }

  protected gone({ members }: Owned, exit: ExitStatus | null): Observation {
    return { state: "gone", exit: exit ?? UNKNOWN_EXIT, leftovers: members.length };
  }

  /** A wrapper that has yet to write the exit status counts too, so that the status is not missed. */
  protected isRunning(run: Run, table: ProcessTable): boolean {
    const claim = claimOf(run);
    if (claim?.main && table.find(claim.main)) return true;
    return (
      claim !== null && !claim.adopted && table.find(claim.leader) !== null && !this.folders.readExit(run)
    );
  }

  /** An adopted process that outlives its run, such as the pane's shell, is the user's again with all below it. */
  private async handBack(run: Run): Promise<void> {
    const claim = claimOf(run);
    if (!claim?.adopted || !lookUp(claim.leader)) return;
    const table = await scanProcesses();
    const leader = table.find(claim.leader);
    if (leader) this.tracker.disown(run.agentId, claim, [leader, ...table.descendantsOf(leader)]);
  }

  protected lookAt(run: Run): Look {
    const look: Look = async () => this.tracker.owned(await scanProcesses(), run.agentId, claimOf(run));
    let hasAskedTmux = false;
    return async () => {
      const owned = await look();
      const servers = owned.members.filter(({ name }) => name.startsWith("tmux"));
      if (hasAskedTmux || servers.length === 0) return owned;
      hasAskedTmux = true;
      for (const server of await sharedAmong(servers)) this.tracker.addHost(server);
      return look();
    };
  }
}
