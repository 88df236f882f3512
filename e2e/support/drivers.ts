import { vi } from "vitest";
import { createBackends } from "@/lib/backends/drivers/create";
import { backendsSchema } from "@/lib/backends/drivers/registry";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { newId } from "@/lib/util/ids";
import { ROOT, Sandbox } from "./sandbox";

const harnesses = new Harnesses();

/** One driver in this process, on a sandbox. */
export class DriverBench extends Sandbox {
  driver;

  constructor(
    private backend: string,
    env: Record<string, string> = {},
    private settings?: object,
  ) {
    super();
    const { HOME, TMUX_TMPDIR, DOCKER_HOST } = this.env;
    for (const [name, value] of Object.entries({
      HOME,
      TMUX_TMPDIR,
      DOCKER_HOST,
      XDG_CONFIG_HOME: "",
      HERDR_SOCKET_PATH: "",
      ...env,
    }))
      vi.stubEnv(name, value);
    this.restart();
  }

  /** For a backend whose settings name this sandbox's own folders. */
  use(backend: string, settings: object) {
    this.backend = backend;
    this.restart(settings);
  }

  /** A new driver that shares nothing with the last but the disk. */
  restart(settings = this.settings) {
    this.settings = settings;
    this.driver?.close?.();
    const options = {
      homeRoot: this.home,
      packageRoot: ROOT,
      ...harnesses.knownClis(),
      discoverWithin: [this.root],
    };
    this.driver = createBackends(
      options,
      backendsSchema.parse(settings ? { [this.backend]: settings } : {}),
    ).named(this.backend);
  }

  async launch(command: string[], env = {}) {
    const launch = {
      command,
      directory: this.directory(),
      env: { ...(this.driver.isLocal && this.env), ...env },
    };
    const run = { agentId: newId("ag"), runId: newId("run"), handle: null };
    return { ...run, handle: await this.driver.spawn(run, launch), launch, directory: launch.directory };
  }

  async adopt(name: string) {
    const { id, origin } = (await this.driver.discover([])).find((found) => found.name === name);
    const run = { agentId: newId("ag"), runId: newId("run"), handle: null, origin };
    return { ...run, ...(await this.driver.adopt(run, id)) };
  }

  async observe(run) {
    return (await this.driver.observe([run])).get(run.runId);
  }

  /** Returns the result, with the last signal that each process was sent. */
  async stop(run, graceMs: number | null = 500, purpose = "end") {
    const signals = new Map<number, string>();
    const beforeSignal = async (processes) => {
      for (const { pid, signal } of processes) signals.set(pid, signal);
    };
    const abort = new AbortController().signal;
    return {
      ...(await this.driver.stop(run, { graceMs, purpose, abort, beforeSignal })),
      signals,
    };
  }

  async close() {
    this.driver.close?.();
    await super.close();
    vi.unstubAllEnvs();
  }
}
