import { keepOnly } from "@/lib/util/collections";
import type { Engine } from "./engine";

interface Usage {
  cpuMs: number;
  memoryBytes: number;
  processCount: number;
}

/** The engine answers for one container a call, so a large fleet is sampled a few at each look. */
const SAMPLES_PER_LOOK = 8;

interface Sample extends Usage {
  at: number;
  /** Processor time per millisecond, between the last two samples. */
  rate: number;
}

export class UsageSampler {
  private readonly samples = new Map<string, Sample>();

  constructor(private readonly engine: Engine) {}

  of(id: string): Usage {
    const { cpuMs = 0, memoryBytes = 0, processCount = 1, at = 0, rate = 0 } = this.samples.get(id) ?? {};
    return { cpuMs: cpuMs + rate * (performance.now() - at), memoryBytes, processCount };
  }

  async refresh(wanted: string[], running: string[]): Promise<void> {
    keepOnly(this.samples, running);
    const ageOf = (id: string): number => this.samples.get(id)?.at ?? 0;
    const oldest = wanted.toSorted((a, b) => ageOf(a) - ageOf(b)).slice(0, SAMPLES_PER_LOOK);
    await Promise.allSettled(oldest.map((id) => this.sample(id)));
  }

  private async sample(id: string): Promise<void> {
    const stats = await this.engine.call(
      (docker) => docker.getContainer(id).stats({ stream: false, "one-shot": true }),
      2000,
    );
    const [at, cpuMs, last] = [
      performance.now(),
      stats.cpu_stats.cpu_usage.total_usage / 1e6,
      this.samples.get(id),
    ];
    const { usage = 0, stats: memory } = stats.memory_stats;
    this.samples.set(id, {
      at,
      cpuMs,
      rate: last ? Math.max(0, (cpuMs - last.cpuMs) / (at - last.at)) : 0,
      // As `docker stats` counts it.
      memoryBytes: usage - (memory?.total_inactive_file ?? memory?.inactive_file ?? 0),
      processCount: stats.pids_stats?.current ?? 1,
    });
  }
}
