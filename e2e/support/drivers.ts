import { vi } from "vitest";
import { createBackends } from "@/lib/drivers/backends";
import { Harnesses } from "@/lib/harnesses/registry";
import { newId } from "@/lib/util/ids";
import { ROOT, Sandbox } from "./sandbox";

const harnesses = new Harnesses();

/** One driver in this process, on a sandbox. */
export class DriverBench extends Sandbox {
  driver;

  constructor(
    private backend: string,
    env: Record<string, string> = {},
  ) {
    super();
    for (const [name, value] of Object.entries({ TMUX_TMPDIR: this.root, ...env })) vi.stubEnv(name, value);
    this.restart();
  }

  /** A new driver that shares nothing with the last but the disk. */
  restart() {
    this.driver = createBackends({
      homeRoot: this.home,
      packageRoot: ROOT,
      isAgentCli: (command) => harnesses.recognise(command) !== undefined,
      isSharedService: (command) => harnesses.isSharedService(command),
      discoverWithin: [this.root],
    }).driver(this.backend);
  }

  async launch(command: string[], env = {}) {
    const launch = { command, directory: this.directory(), env: { ...this.env, ...env } };
    const run = { agentId: newId("ag"), runId: newId("run"), handle: null };
    return { ...run, handle: await this.driver.spawn(run, launch), launch, directory: launch.directory };
  }

  async adopt(name: string) {
    const candidate = (await this.driver.discover([])).find((found) => found.name === name);
    const run = { agentId: newId("ag"), runId: newId("run"), handle: null };
    return { ...run, ...(await this.driver.adopt(run, candidate.id)) };
  }

  async observe(run) {
    return (await this.driver.observe([run])).get(run.runId);
  }

  /** Returns the result, with the last signal that each process was sent. */
  async stop(run, graceMs: number | null = 500) {
    const signals = new Map<number, string>();
    const beforeSignal = async (processes) => {
      for (const { pid, signal } of processes) signals.set(pid, signal);
    };
    return {
      ...(await this.driver.stop(run, {
        graceMs,
        isResumed: false,
        abort: new AbortController().signal,
        beforeSignal,
      })),
      signals,
    };
  }

  async close() {
    await super.close();
    vi.unstubAllEnvs();
  }
}
