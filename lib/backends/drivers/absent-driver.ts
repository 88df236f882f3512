import type { Disk } from "@/lib/backends/git/disk";
import { allUnknown } from "./answers";
import { noTerminal, whyUnfreezable } from "./capability-checks";
import type { Candidate, Driver, Freezer, Health, Hosting, Observation, Run, Terminal } from "./contract";
import type { Unreachable } from "./unreachable";

const refuseInput = (): Promise<never> => Promise.reject(noTerminal());

const CLOSED_TERMINAL: Terminal = {
  read: async () => null,
  stageText: refuseInput,
  pasteStaged: refuseInput,
  discardStaged: async () => {},
  pressKey: refuseInput,
  eraseTyped: refuseInput,
};

/** Stands for a backend that agents are on and that this server has no way to reach. It proves nothing. */
export class AbsentDriver implements Driver {
  readonly isLocal: boolean;
  readonly canSpawn: boolean;
  readonly usesImages: boolean;
  readonly terminal?: Terminal;
  readonly freezer: Freezer;
  readonly hosting?: Hosting;

  constructor(
    readonly absence: Unreachable,
    /** This machine's driver of the same type. It answers what can be told from a handle alone. */
    sameType?: Driver,
  ) {
    this.isLocal = sameType?.isLocal ?? false;
    this.canSpawn = sameType?.canSpawn ?? false;
    this.usesImages = sameType?.usesImages ?? false;
    this.terminal = sameType?.terminal && CLOSED_TERMINAL;
    // Even an unknown backend gets one, so that a pause waits for it and does not become a stop.
    this.freezer = {
      obstacle: (run) => (sameType ? whyUnfreezable(sameType, run) : null),
      freeze: this.fail,
      thaw: this.fail,
    };
    const hosting = sameType?.hosting;
    this.hosting = hosting && { lossOf: (run, purpose) => hosting.lossOf(run, purpose) };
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

  async health(): Promise<Health> {
    return { status: "failing", detail: this.absence.message };
  }

  async discover(): Promise<Candidate[]> {
    return [];
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    return allUnknown(runs, this.absence.message);
  }

  disk({ agentId }: Run): Disk {
    const checkWork: Disk["checkWork"] = async () => ({
      state: "unreadable",
      cause: "its backend cannot be reached",
    });
    return { id: agentId, checkWork, diff: this.fail, rescue: this.fail };
  }
}
