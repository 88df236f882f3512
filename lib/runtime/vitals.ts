import type { AgentRow } from "@/db/schema";
import type { Work } from "@/lib/backends/git/work";
import type { Harness } from "@/lib/backends/harnesses/harness";
import type { ProcessId } from "@/lib/backends/processes/types";
import type { Clock } from "@/lib/util/clock";
import { keepOnly } from "@/lib/util/collections";
import { type Reading, Watch } from "./watch";

/** What was last observed. It changes every second, so it stays in memory and out of the tables. */
export class Vitals {
  /** By directory. */
  readonly work = new Map<string, Work>();
  /** When this server last checked each of those. */
  readonly workCheckedAt = new Map<string, Date>();
  /** By backend: why it did not answer the last time. */
  readonly trouble = new Map<string, string>();
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly clock: Clock) {}

  /** The watch on the agent's present run. */
  of({ runId }: AgentRow): Watch {
    const watch = this.watches.get(runId) ?? new Watch(this.clock);
    this.watches.set(runId, watch);
    return watch;
  }

  recordWork(diskId: string, work: Work): void {
    this.work.set(diskId, work);
    this.workCheckedAt.set(diskId, this.clock.now());
  }

  readingOf(agent: AgentRow): Reading | null {
    return this.watches.get(agent.runId)?.reading ?? null;
  }

  /** The agent CLI that was seen among its processes. */
  cliOf(agent: AgentRow): Harness | null {
    return this.watches.get(agent.runId)?.cli ?? null;
  }

  /** By run id. */
  waitingRuns(): Map<string, Reading> {
    return new Map(
      [...this.watches].flatMap(([runId, { reading }]) =>
        reading.activity === "waiting" ? [[runId, reading]] : [],
      ),
    );
  }

  /** The run that was last seen to own the first of these processes that any run owns. */
  runOwning(processes: ProcessId[]): string | null {
    for (const { pid, start } of processes) {
      for (const [runId, { localProcesses }] of this.watches)
        if (localProcesses.some((owned) => owned.pid === pid && owned.start === start)) return runId;
    }
    return null;
  }

  keepOnly(runIds: string[]): void {
    keepOnly(this.watches, runIds);
  }
}
