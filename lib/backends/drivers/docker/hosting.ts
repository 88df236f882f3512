import type { Hosting, Loss, Retirement, Run } from "../contract";
import { handleOf } from "./discovery";
import { holdsFiles, lossAtStop } from "./disk";
import { type Engine, unless } from "./engine";
import { containerOf } from "./run-container";

const REMOVE_MS = 60_000;

export class DockerHosting implements Hosting {
  constructor(private readonly engine: Engine) {}

  lossOf(run: Run): Loss | null {
    return lossAtStop(handleOf(run));
  }

  wakeNote({ origin }: Run): string | null {
    return origin
      ? "Its container starts again with its files as they were, and runs its command afresh."
      : null;
  }

  /** Only a container that Curfew made, and in which nothing was written, is removed. Its volumes never are. */
  async retire(run: Run, { purpose }: Retirement): Promise<string | null> {
    const container = purpose === "end" && (await containerOf(this.engine, run));
    if (!container || container.State.Running) return null;
    const name = container.Name.slice(1);
    if (run.origin || !this.engine.isLocal || (await holdsFiles(this.engine, container)))
      return `The container ${name} is stopped, and kept with its files.`;
    await this.engine
      .call((docker) => docker.getContainer(container.Id).remove({ v: false }), REMOVE_MS)
      .catch(unless(404));
    return `The container ${name} held nothing of its own, and was removed.`;
  }
}
