import { type Disk, localDisk } from "@/lib/backends/git/disk";
import { hostShellOf } from "@/lib/backends/processes/claim";
import { isHeld } from "@/lib/backends/processes/freeze";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import { isPidInUse } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import type { Tracker } from "@/lib/backends/processes/tracker";
import { idOf, keyOf } from "@/lib/backends/processes/types";
import { sumBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { findProgram, isDirectory } from "@/lib/util/files";
import { allUnknown } from "../answers";
import type { Alive, ExitStatus, Inspection, Observation, Run, StopOptions, StopResult } from "../contract";
import { TYPED_LOOP } from "./adoption";
import { claimOf, lookAt } from "./claims";
import type { FoundAgent } from "./finding";
import { inspectRun } from "./inspect";
import type { LocalOptions, Machine } from "./machine";
import { type LocalHandle, type RunFolders, UNKNOWN_EXIT } from "./run-folders";
import { stopRun } from "./stop";

const DEATH_CHECK_MS = 400;
const TICKS_PER_WRAPPER_CHECK = 5;

/** Undefined where nothing of the user's was known to outlast it. */
function hasHost(table: ProcessTable, run: Run): boolean | undefined {
  const claim = claimOf(run);
  const host = claim?.adopted ? (hostShellOf(claim) ?? claim.host) : claim?.pane;
  return host ? table.find(host) !== null : undefined;
}

/** What the drivers for this machine share: they all observe, inspect and stop processes in the same way. */
export abstract class LocalDriver {
  readonly isLocal = true;
  readonly canSpawn: boolean = true;
  readonly usesImages = false;
  readonly isOnThisMachine = true;
  protected readonly tracker: Tracker;
  protected readonly folders: RunFolders;
  protected readonly options: LocalOptions;
  /** By run id. */
  private readonly mainPids = new Map<string, { pid: number; adopted: boolean }>();

  constructor(protected readonly machine: Machine) {
    const { tracker, folders, options } = machine;
    this.tracker = tracker;
    this.folders = folders;
    this.options = options;
  }

  /** Reads the backend once for all these runs, and returns how to judge each against a later scan. */
  protected abstract survey(
    runs: Run[],
  ): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation>;

  onDeath(listener: (runId: string) => void): () => void {
    const stopWatching = this.folders.onExit(listener);
    // An adopted agent has no wrapper to write an exit file, so its pid is polled. Other pids are polled less
    // often, in case the wrapper was killed.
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

  async validate({ command: [program = ""], directory, env }: Launch, run?: Run): Promise<void> {
    // It was adopted as a single command, and has since turned out to be a loop.
    if (run?.handle && this.tracker.jobStateOf(run.agentId)?.isLoop)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        TYPED_LOOP,
        "Pause or kill it, or put the loop in a script.",
      );
    if (!isDirectory(directory)) {
      throw new CurfewError(
        "INVALID_ARGUMENT",
        `The directory ${directory} does not exist.`,
        run ? "Put it back at that path." : "Create it, or give another.",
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
        const [root] = this.tracker.jobStateOf(run.agentId)?.roots ?? [];
        const main = [claimOf(run)?.main, root].find((id) => id && table.find(id));
        if (main) this.mainPids.set(run.runId, { pid: main.pid, adopted: claimOf(run)?.adopted ?? false });
        const seen = run.handle ? judge(run, table, owned) : this.gone(owned, null);
        return [run.runId, seen.state === "gone" ? { ...seen, hasHost: hasHost(table, run) } : seen];
      });
      this.tracker.save(table);
      return new Map(observations);
    } catch (error) {
      return allUnknown(runs, messageOf(error));
    }
  }

  inspect(run: Run): Promise<Inspection> {
    return inspectRun(this.machine, run);
  }

  disk(_: Run, directory: string): Disk {
    return localDisk(directory);
  }

  stop(run: Run, options: StopOptions): Promise<StopResult> {
    return stopRun(this.machine, run, options);
  }

  async release(run: Run): Promise<void> {
    const claim = claimOf(run);
    if (claim?.adopted) this.tracker.handBack(await scanProcesses(), run.agentId, claim);
    this.mainPids.delete(run.runId);
    await this.folders.remove(run);
    this.tracker.unregister(run.agentId);
  }

  /** Whether the found agent is one of the known runs, is part of one, or contains one. */
  protected isTaken(table: ProcessTable, { roots, main, shell }: FoundAgent, known: Run[]): boolean {
    const above = table.lineage(main);
    return known.some((run) => {
      const claim = claimOf(run);
      if (!claim) return false;
      const own = this.tracker.rootsOf(run.agentId, claim).flatMap((id) => table.find(id) ?? []);
      if (
        own.some((root) => above.includes(root) || table.lineage(root).some((info) => roots.includes(info)))
      )
        return true;
      // A loop's next round, which no scan has seen yet.
      const isSameShell = shell && claim.shell && keyOf(shell) === keyOf(claim.shell);
      return Boolean(
        isSameShell && own.length === 0 && this.tracker.jobStateOf(run.agentId)?.isOver === false,
      );
    });
  }

  /** Writes a run's launch script, in a cgroup where one can be made. Returns the command that runs it. */
  protected prepare(run: Run, launch: Launch, output: "terminal" | "file"): string[] {
    return this.folders.prepare(run, launch, output, this.tracker.cgroupFor(run.agentId, process.pid));
  }

  /** Moves an adopted agent's processes into a cgroup, where that is allowed. */
  protected async contain<Adopted extends LocalHandle>(run: Run, handle: Adopted): Promise<Adopted> {
    const cgroup = this.tracker.cgroupFor(run.agentId, handle.claim.leader.pid);
    if (!cgroup) return handle;
    const look = lookAt(this.tracker, { ...run, handle });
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
    if (claim?.adopted) return this.tracker.jobStateOf(run.agentId)?.isOver === false;
    if (claim?.main && table.find(claim.main)) return true;
    return claim !== null && table.find(claim.leader) !== null && !this.folders.readExit(run);
  }
}
