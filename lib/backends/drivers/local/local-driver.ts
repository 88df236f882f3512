import { type Disk, localDisk } from "@/lib/backends/git/disk";
import { type Claim, hostShellOf, shellAsAgent } from "@/lib/backends/processes/claim";
import { freeze, isHeld, type Look, thaw } from "@/lib/backends/processes/freeze";
import { commandLineOf, inspector, lookUp } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned, Spared } from "@/lib/backends/processes/ownership";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import { isPidInUse } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import { type Termination, terminate } from "@/lib/backends/processes/terminate";
import type { Tracker } from "@/lib/backends/processes/tracker";
import { idOf, keyOf, type ProcessInfo } from "@/lib/backends/processes/types";
import { keyBy, sumBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { findProgram, isDirectory } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import { pollUntil } from "@/lib/util/wait";
import { BaseDriver, NO_CAPABILITIES } from "../base-driver";
import type {
  Alive,
  ExitStatus,
  FreezeResult,
  Inspection,
  Observation,
  ProcessSummary,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { TYPED_LOOP } from "./adoption";
import type { FoundAgent } from "./finding";
import { hasTerminalOf, hostInForeground, isShellInForeground, terminalClosed } from "./foreground";
import type { LocalOptions, Machine } from "./machine";
import { type LocalHandle, type RunFolders, UNKNOWN_EXIT } from "./run-folders";
import { type Survey, surveySurroundings } from "./surroundings";
import { endLine } from "./typed-line";

export const LOCAL_CAPABILITIES = { ...NO_CAPABILITIES, spawn: true, adopt: true, freeze: true, local: true };

export const UNDER_A_SHELL =
  "It runs under an interactive shell, which would take the terminal from it for good.";

const DEATH_CHECK_MS = 400;
const NEXT_ROUND_MS = 2000;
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

/** Those that still run, each once. */
function summariseSpared(spared: Spared[]): ProcessSummary[] {
  return [...keyBy(spared.toReversed(), ({ process }) => keyOf(process)).values()]
    .filter(({ process }) => lookUp(process))
    .map(({ process, reason }) => ({ pid: process.pid, name: process.name, reason }))
    .toReversed();
}

/** What the drivers for this machine share: everything that is done to processes. */
export abstract class LocalDriver extends BaseDriver {
  readonly isOnThisMachine = true;
  protected readonly tracker: Tracker;
  protected readonly folders: RunFolders;
  protected readonly options: LocalOptions;
  /** By run id. */
  private readonly mainPids = new Map<string, { pid: number; adopted: boolean }>();

  constructor(private readonly machine: Machine) {
    super();
    const { tracker, folders, options } = machine;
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

  async validate({ command: [program = ""], directory, env }: Launch, run?: Run): Promise<void> {
    // It was taken for a single run until its second round showed otherwise.
    if (run?.handle && this.tracker.courseOf(run.agentId)?.isLoop)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        TYPED_LOOP,
        "Pause or kill it, or put the loop in a script.",
      );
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
        const [root] = this.tracker.courseOf(run.agentId)?.roots ?? [];
        const main = [claimOf(run)?.main, root].find((id) => id && table.find(id));
        if (main) this.mainPids.set(run.runId, { pid: main.pid, adopted: claimOf(run)?.adopted ?? false });
        return [run.runId, run.handle ? judge(run, table, owned) : this.gone(owned, null)];
      });
      this.tracker.save(table);
      return new Map(observations);
    } catch (error) {
      return new Map(runs.map((run) => [run.runId, { state: "unknown", cause: messageOf(error) }]));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    const { neighbours, ...supposed } = await surveySurroundings(
      this.machine,
      run.agentId,
      claimOf(run),
      false,
    );
    const { members, spared } = this.tracker.owned(
      await scanProcesses(),
      run.agentId,
      claimOf(run),
      supposed,
    );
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
      spared: summariseSpared([...spared, ...neighbours]),
    };
  }

  disk(_: Run, directory: string): Disk {
    return localDisk(directory);
  }

  async stop(run: Run, { graceMs, abort, beforeSignal }: StopOptions): Promise<StopResult> {
    const claim = claimOf(run);
    const { neighbours, opened } = await this.settleSurroundings(run, false);
    this.tracker.beginStop(run.agentId);
    const termination: Termination = {
      look: this.lookAt(run),
      graceMs,
      shells: [
        claim && shellAsAgent(claim),
        ...opened.filter(({ pid }) => isInteractiveShell(commandLineOf(pid))),
      ].filter((id) => id !== null),
      abort,
      beforeSignal: this.recorder(beforeSignal),
    };
    const shell = claim && hostShellOf(claim);
    const { members, helpers, spared, cgroup } = await (shell
      ? endLine({ shell, course: () => this.tracker.courseOf(run.agentId) }, termination)
      : terminate(termination));
    // The agent's own program cannot be spared and the stop still called a success.
    const main = spared.find(({ process }) => process.pid === claim?.main?.pid)?.process;
    const warnings = [claim?.adopted && ADOPTED_WARNING, !cgroup && !inspector().isExact && INEXACT_WARNING];
    return {
      survivors: [...members, ...helpers, ...(main ? [main] : [])].map(summarise),
      spared: summariseSpared([...spared, ...neighbours]),
      containment: cgroup ? "cgroup" : "portable",
      warnings: warnings.filter((warning) => typeof warning === "string"),
      exit: this.folders.readExit(run) ?? UNKNOWN_EXIT,
    };
  }

  override async freeze(run: Run): Promise<FreezeResult> {
    const look = this.lookAt(run);
    const claim = claimOf(run);
    const isBetweenRounds = (): boolean => {
      const course = this.tracker.courseOf(run.agentId);
      return course !== undefined && !course.isOver && course.roots.length === 0;
    };
    const { neighbours } = await this.settleSurroundings(run, true);
    const attempt = async (): ReturnType<typeof freeze> => {
      if (isBetweenRounds())
        await pollUntil(async () => (await look()) && !isBetweenRounds(), { timeoutMs: NEXT_ROUND_MS });
      return freeze(look);
    };
    const first = await attempt();
    // A round that ends just then lets the next one start.
    const hasSlipped = first.held.length === 0 && this.tracker.courseOf(run.agentId)?.isLoop;
    const { held, escaped } = hasSlipped ? await attempt() : first;
    const spared = summariseSpared([...(await look()).spared, ...neighbours]);
    // Nothing of it holds its shell up, so the next round would start.
    const shell = isBetweenRounds() && claim?.shell && lookUp(claim.shell);
    if (!shell) return { held: held.map(summarise), escaped: escaped.map(summarise), spared };
    await thaw(look);
    return { held: [], escaped: [summarise(shell)], spared };
  }

  override async thaw(run: Run): Promise<ProcessSummary[]> {
    return (await thaw(this.lookAt(run))).map(summarise);
  }

  async release(run: Run): Promise<void> {
    const claim = claimOf(run);
    if (claim?.adopted) this.tracker.handBack(await scanProcesses(), run.agentId, claim);
    this.mainPids.delete(run.runId);
    this.folders.remove(run);
    this.tracker.unregister(run.agentId);
  }

  /** Whether it is one of these runs, a part of one, or holds one. */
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
      // A loop's next round, which no look has seen yet.
      const isSameShell = shell && claim.shell && keyOf(shell) === keyOf(claim.shell);
      return Boolean(isSameShell && own.length === 0 && this.tracker.courseOf(run.agentId)?.isOver === false);
    });
  }

  /** Whether what is typed in the terminal that `leader` opened would reach something other than the agent. */
  protected async isHostInFront(run: Run, leader: ProcessInfo): Promise<boolean> {
    const claim = claimOf(run);
    if (isShellInForeground(leader)) return true;
    if (!claim?.adopted) return false;
    const table = await scanProcesses();
    this.tracker.owned(table, run.agentId, claim);
    const roots = this.tracker.rootsOf(run.agentId, claim).flatMap((id) => table.find(id) ?? []);
    return !hasTerminalOf(table, roots, table.find(leader) ?? leader);
  }

  /** `leader` is the pane's process, or null if there is no such pane any more. */
  protected async requireInput<Pane>(run: Run, pane: Pane | null, leader: ProcessInfo | null): Promise<Pane> {
    if (!pane || !leader) throw terminalClosed();
    if (await this.isHostInFront(run, leader)) throw hostInForeground();
    return pane;
  }

  protected recorder(beforeSignal: StopOptions["beforeSignal"]): Termination["beforeSignal"] {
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
    if (claim?.adopted) return this.tracker.courseOf(run.agentId)?.isOver === false;
    if (claim?.main && table.find(claim.main)) return true;
    return claim !== null && table.find(claim.leader) !== null && !this.folders.readExit(run);
  }

  private async settleSurroundings(run: Run, isFreeze: boolean): Promise<Survey> {
    const survey = await surveySurroundings(this.machine, run.agentId, claimOf(run), isFreeze);
    this.tracker.settle(run.agentId, survey);
    return survey;
  }

  private lookAt(run: Run): Look {
    return async () => this.tracker.owned(await scanProcesses(), run.agentId, claimOf(run));
  }
}
