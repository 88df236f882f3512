import type { Disk } from "@/lib/backends/git/disk";
import { BaseDriver, NO_CAPABILITIES } from "./base-driver";
import type { Candidate, Capabilities, Driver, Health, Loss, Observation, Purpose, Run } from "./contract";
import type { Unreachable } from "./unreachable";

/** Stands for a backend that agents are on and that this server has no way to reach. It proves nothing. */
export class AbsentDriver extends BaseDriver implements Driver {
  readonly capabilities: Capabilities;

  constructor(
    readonly absence: Unreachable,
    /** This machine's driver of the same kind, for the answers that a handle alone gives. */
    private readonly twin?: Driver,
  ) {
    super();
    this.capabilities = twin?.capabilities ?? NO_CAPABILITIES;
  }

  private readonly fail = async (): Promise<never> => {
    throw this.absence;
  };

  readonly validate = this.fail;
  readonly spawn = this.fail;
  readonly adopt = this.fail;
  readonly inspect = this.fail;
  readonly readScreen = this.fail;
  readonly stop = this.fail;
  readonly release = this.fail;
  override readonly freeze = this.fail;
  override readonly thaw = this.fail;

  override freezeObstacle(run: Run): string | null {
    return this.twin?.freezeObstacle(run) ?? null;
  }

  override lossOf(run: Run, purpose: Purpose): Loss | null {
    return this.twin?.lossOf(run, purpose) ?? null;
  }

  async health(): Promise<Health> {
    return { status: "failing", detail: this.absence.message };
  }

  async discover(): Promise<Candidate[]> {
    return [];
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause: this.absence.message }]));
  }

  disk({ agentId }: Run): Disk {
    const checkWork: Disk["checkWork"] = async () => ({
      state: "unreadable",
      cause: "its backend cannot be reached",
    });
    return { id: agentId, checkWork, diff: this.fail, rescue: this.fail };
  }
}
