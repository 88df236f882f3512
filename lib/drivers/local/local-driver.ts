import { CurfewError, messageOf } from "@/lib/errors";
import { freeze, isHeld, type Look, thaw } from "@/lib/processes/freeze";
import { inspector, lookUp } from "@/lib/processes/inspector";
import type { Claim, Owned, Spared } from "@/lib/processes/ownership";
import { type ProcessTable, scanProcesses } from "@/lib/processes/table";
import { terminate } from "@/lib/processes/terminate";
import type { Tracker } from "@/lib/processes/tracker";
import type { ProcessInfo } from "@/lib/processes/types";
import { sumBy } from "@/lib/util/collections";
import { findProgram, isDirectory } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import type {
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
import { type RunFolders, UNKNOWN_EXIT } from "./run-folders";

export interface LocalHandle extends Handle {
  version: 1;
  claim: Claim;
  adopted: boolean;
}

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
export abstract class LocalDriver {
  constructor(
    protected readonly tracker: Tracker,
    protected readonly folders: RunFolders,
  ) {}

  /** Reads the backend once for all these runs, and returns how to judge each against a later scan. */
  protected abstract survey(
    runs: Run[],
  ): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation>;

  onDeath(listener: () => void): () => void {
    return this.folders.onExit(listener);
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
    const ports = inspector.listeningPorts(members.map(({ pid }) => pid));
    return {
      processes: members.map((member) => ({
        ...summarise(member),
        parentPid: member.parentPid,
        commandLine: shellJoin(inspector.commandLine(member.pid)).slice(0, 500),
        state: member.state,
        memoryBytes: member.memoryBytes,
        ports: ports.get(member.pid) ?? [],
      })),
      spared: spared.map(summariseSpared),
    };
  }

  async stop(run: Run, { graceMs, abort, beforeSignal }: StopRequest): Promise<StopResult> {
    const claim = claimOf(run);
    const { members, helpers, spared } = await terminate({
      look: this.lookAt(run),
      graceMs,
      shell: claim?.shell ?? null,
      abort,
      beforeSignal: (targets, signal) => {
        const ports = inspector.listeningPorts(targets.map(({ pid }) => pid));
        return beforeSignal(
          targets.map((target) => ({ ...summarise(target), signal, ports: ports.get(target.pid) })),
        );
      },
    });
    // The agent's own program cannot be spared and the stop still called a success.
    const main = claim?.main && lookUp(claim.main);
    const isMainSpared = main && spared.some(({ process }) => process.pid === main.pid);
    return {
      survivors: [...members, ...helpers, ...(isMainSpared ? [main] : [])].map(summarise),
      spared: spared.map(summariseSpared),
      containment: "portable",
      warnings: (run.handle as LocalHandle | null)?.adopted ? [ADOPTED_WARNING] : [],
      exit: this.folders.readExit(run) ?? UNKNOWN_EXIT,
    };
  }

  async freeze(run: Run): Promise<FreezeResult> {
    const { held, escaped } = await freeze(this.lookAt(run));
    return { held: held.map(summarise), escaped: escaped.map(summarise) };
  }

  async thaw(run: Run): Promise<ProcessSummary[]> {
    return (await thaw(this.lookAt(run))).map(summarise);
  }

  async release(run: Run): Promise<void> {
    this.folders.remove(run);
    this.tracker.unregister(run.agentId);
  }

  protected alive({ members }: Owned, screen: string): Observation {
    return {
      state: "alive",
      cpuMs: sumBy(members, (member) => member.cpuMs),
      memoryBytes: sumBy(members, (member) => member.memoryBytes),
      processCount: members.length,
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
    return claim !== null && table.find(claim.leader) !== null && !this.folders.readExit(run);
  }

  private lookAt(run: Run): Look {
    return async () => this.tracker.owned(await scanProcesses(), run.agentId, claimOf(run));
  }
}
