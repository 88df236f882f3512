import type { Disk } from "@/lib/git/disk";
import { BaseDriver, NO_CAPABILITIES } from "./base-driver";
import type { Candidate, Driver, Health, Observation, Run } from "./contract";
import type { Unreachable } from "./unreachable";

/** Stands for a backend that agents are on and that this server has no way to reach. It proves nothing. */
export class AbsentDriver extends BaseDriver implements Driver {
  constructor(
    private readonly error: Unreachable,
    readonly capabilities = NO_CAPABILITIES,
  ) {
    super();
  }

  private readonly fail = async (): Promise<never> => {
    throw this.error;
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

  /** The replica that runs the step finds out. */
  override freezeObstacle(): null {
    return null;
  }

  async health(): Promise<Health> {
    return { status: "failing", detail: this.error.message };
  }

  async discover(): Promise<Candidate[]> {
    return [];
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause: this.error.message }]));
  }

  disk({ agentId }: Run): Disk {
    const checkWork: Disk["checkWork"] = async () => ({
      state: "unreadable",
      cause: "its backend cannot be reached",
    });
    return { id: agentId, checkWork, diff: this.fail, rescue: this.fail };
  }
}
