import { summarise } from "../answers";
import type { FreezeResult, Freezer, ProcessSummary, Run } from "../contract";
import type { StreamTerminal } from "../streams/terminal";
import { processesOf } from "./containers";
import { type Engine, unless } from "./engine";
import { containerOf, requireContainer } from "./run-container";

export class DockerFreezer implements Freezer {
  constructor(
    private readonly engine: Engine,
    private readonly terminal: StreamTerminal,
  ) {}

  obstacle(): null {
    return null;
  }

  async freeze(run: Run): Promise<FreezeResult> {
    const container = await containerOf(this.engine, run);
    if (!container?.State.Running) return { held: [], escaped: [] };
    // A paused container cannot be attached to.
    await this.terminal.open(run).catch(() => {});
    await this.engine.call((docker) => docker.getContainer(container.Id).pause()).catch(unless(409));
    const after = await requireContainer(this.engine, run);
    const processes = (await processesOf(this.engine, after)).map(summarise);
    return after.State.Paused ? { held: processes, escaped: [] } : { held: [], escaped: processes };
  }

  async thaw(run: Run): Promise<ProcessSummary[]> {
    const container = await containerOf(this.engine, run);
    if (container?.State.Paused)
      await this.engine.call((docker) => docker.getContainer(container.Id).unpause());
    const after = await containerOf(this.engine, run);
    return after ? processesOf(this.engine, after) : [];
  }
}
