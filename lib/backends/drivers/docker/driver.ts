import type Docker from "dockerode";
import type { Disk } from "@/lib/backends/git/disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { keyBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { NO_CAPABILITIES } from "../base-driver";
import type {
  Adoption,
  Candidate,
  Driver,
  ExitStatus,
  FreezeResult,
  Health,
  Inspection,
  Loss,
  Observation,
  ProcessSummary,
  Retirement,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { renderLog } from "../streams/screen";
import { type Line, type LineEvents, StreamDriver } from "../streams/stream-driver";
import { EngineContainers, endRestarts, inspectContainer, processesOf, stopContainer } from "./containers";
import {
  containerNameOf,
  createContainer,
  hasRun,
  requireLaunchable,
  stampOf,
  writeLaunchFile,
} from "./create";
import { ContainerFinder, type DockerHandle, handleFor, handleOf } from "./discovery";
import { diskOf, holdsFiles, lossAtStop } from "./disk";
import { Engine, unless } from "./engine";
import { followEvents } from "./events";
import { attach, readLog, resize } from "./io";
import type { DockerSettings } from "./settings";
import { UsageSampler } from "./usage";

const START_MS = 60_000;
const KILLED = 137;

function exitOf(container: Docker.ContainerInspectInfo | null): ExitStatus {
  return container ? { code: container.State.ExitCode, signal: null } : UNKNOWN_EXIT;
}

function summaryOf({ pid, name, start, memoryBytes }: ProcessSummary): ProcessSummary {
  return { pid, name, start, memoryBytes };
}

/** An agent is one container. Hibernate and wake stop and start the same one. */
export class DockerDriver extends StreamDriver implements Driver {
  readonly capabilities = {
    ...NO_CAPABILITIES,
    spawn: true,
    images: true,
    adopt: true,
    terminal: true,
    freeze: true,
  };
  readonly containers: EngineContainers;
  readonly agentUrl: string | undefined;
  private readonly engine: Engine;
  private readonly usage: UsageSampler;
  private readonly finder: ContainerFinder;
  /** By container id. */
  private readonly runIds = new Map<string, string>();

  constructor(
    private readonly settings: DockerSettings,
    private readonly homeRoot: string,
  ) {
    super(homeRoot);
    this.engine = new Engine(settings);
    this.containers = new EngineContainers(this.engine);
    this.usage = new UsageSampler(this.engine);
    this.finder = new ContainerFinder(this.engine);
    this.agentUrl = settings.url;
  }

  get isOnThisMachine(): boolean {
    return this.engine.isLocal;
  }

  async health(): Promise<Health> {
    if (this.engine.isMissing) return { status: "missing", detail: "No Docker engine was found." };
    const { Version, ApiVersion } = await this.engine.call((docker) => docker.version());
    const { address, context } = this.engine.endpoint;
    const origin = context ? `, from the context ${context}` : "";
    return { status: "ok", detail: `Docker ${Version} (API ${ApiVersion}) at ${address}${origin}` };
  }

  override onDeath(listener: (runId: string) => void): () => void {
    return followEvents(this.engine, (id) => this.runIds.has(id) && listener(this.runIds.get(id) as string));
  }

  async validate(launch: Launch, run?: Run): Promise<void> {
    const existing = run && (await this.containerOf(run));
    if (run?.origin && !existing)
      throw new CurfewError("FAILED_PRECONDITION", "Its container has been removed.", "Start a new one.");
    if (!existing) requireLaunchable(this.engine, { image: this.settings.image, ...launch });
  }

  async spawn(run: Run, asked: Launch): Promise<DockerHandle> {
    const { engine } = this;
    const launch = { image: this.settings.image, ...asked };
    if (!run.origin && !(await this.containerOf(run)))
      await createContainer(engine, this.settings, run, launch);
    const container = await this.requireContainer(run);
    const { Id, State } = container;
    if (!State.Running && (run.origin || !(await hasRun(engine, run, container)))) {
      if (!run.origin) await writeLaunchFile(engine, Id, launch, stampOf(run, container));
      // Before the start, so that its first prompt is seen.
      await this.lineOf(run);
      await engine.call((docker) => docker.getContainer(Id).start(), START_MS).catch(unless(304));
      if (container.Config.Tty) await resize(engine, Id);
    }
    this.runIds.set(Id, run.runId);
    return handleFor(engine, await this.requireContainer(run));
  }

  discover(): Promise<Candidate[]> {
    return this.finder.find();
  }

  async adopt(_: Run, candidateId: string): Promise<Adoption> {
    const candidate = (await this.discover()).find(({ id }) => id === candidateId);
    const container = candidate?.origin && (await inspectContainer(this.engine, candidate.origin));
    if (!candidate || !container)
      throw new CurfewError(
        "NOT_FOUND",
        "That container has stopped.",
        "Run `curfew adopt` to see what is there.",
      );
    const handle = handleFor(this.engine, container);
    return {
      handle,
      launch: { command: candidate.command, directory: candidate.directory, env: {}, image: container.Image },
      obstacle: handle.isAutoRemoved ? "It was started with --rm, so Docker removes it when it stops." : null,
    };
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    try {
      const running = keyBy(await this.engine.call((docker) => docker.listContainers()), ({ Id }) => Id);
      const ids = runs.flatMap((run) => handleOf(run)?.containerId ?? []).filter((id) => running.has(id));
      await this.usage.refresh(ids, [...running.keys()]);
      const observations = runs.map(async (run): Promise<[string, Observation]> => {
        const id = handleOf(run)?.containerId ?? "";
        const listed = running.get(id);
        if (!listed) return [run.runId, await this.observeStopped(run)];
        this.runIds.set(id, run.runId);
        // A paused container takes no new reader.
        const screen = await this.screenOf(run).catch(() => null);
        return [
          run.runId,
          {
            state: "alive",
            ...this.usage.of(id),
            localProcesses: [],
            held: listed.State === "paused",
            screen,
            outputMark: this.lastScreenOf(run)?.bytesFed,
          },
        ];
      });
      return new Map(await Promise.all(observations));
    } catch (error) {
      return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause: messageOf(error) }]));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    const container = await this.containerOf(run);
    return { processes: container ? await processesOf(this.engine, container) : [], spared: [] };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const container = run.handle && (await this.containerOf(run));
    if (!container) return null;
    const live = container.State.Running && (await this.lineOf(run).catch(() => null));
    return live ? live.screen.history(lines) : renderLog(await readLog(this.engine, container, lines), lines);
  }

  override attachCommand(run: Run): string[] | null {
    const { address, context } = this.engine.endpoint;
    const id = handleOf(run)?.containerId;
    return id && address
      ? [
          "docker",
          ...(context ? ["--context", context] : ["--host", address]),
          "attach",
          "--sig-proxy=false",
          id.slice(0, 12),
        ]
      : null;
  }

  disk(run: Run, directory: string): Disk {
    return diskOf(this.engine, run, {
      directory,
      homeRoot: this.homeRoot,
      find: () => this.containerOf(run),
    });
  }

  override lossOf(run: Run): Loss | null {
    return lossAtStop(handleOf(run));
  }

  override wakeNote({ origin }: Run): string | null {
    return origin
      ? "Its container starts again with its files as they were, and runs its command afresh."
      : null;
  }

  async stop(run: Run, { graceMs, purpose, abort, beforeSignal }: StopOptions): Promise<StopResult> {
    const { engine } = this;
    const container = await this.containerOf(run);
    const result = { survivors: [], spared: [], containment: "container" };
    if (!container?.State.Running) return { ...result, warnings: [], exit: exitOf(container) };
    const processes = (await processesOf(engine, container)).map(summaryOf);
    const signalled = (signal: string): ProcessSummary[] =>
      processes.map((process) => ({ ...process, signal }));
    await beforeSignal(signalled(graceMs === null ? "SIGKILL" : "SIGTERM"));
    const warnings = await endRestarts(engine, container, purpose);
    const exit = exitOf(await stopContainer(engine, container.Id, graceMs, abort));
    if (graceMs !== null && exit.code === KILLED) await beforeSignal(signalled("SIGKILL"));
    return { ...result, warnings, exit, containers: [{ id: container.Id, name: container.Name.slice(1) }] };
  }

  override freezeObstacle(): null {
    return null;
  }

  override async freeze(run: Run): Promise<FreezeResult> {
    const container = await this.containerOf(run);
    if (!container?.State.Running) return { held: [], escaped: [] };
    await this.lineOf(run).catch(() => {});
    await this.engine.call((docker) => docker.getContainer(container.Id).pause()).catch(unless(409));
    const after = await this.requireContainer(run);
    const processes = (await processesOf(this.engine, after)).map(summaryOf);
    return after.State.Paused ? { held: processes, escaped: [] } : { held: [], escaped: processes };
  }

  override async thaw(run: Run): Promise<ProcessSummary[]> {
    const container = await this.containerOf(run);
    if (container?.State.Paused)
      await this.engine.call((docker) => docker.getContainer(container.Id).unpause());
    return (await this.inspect(run)).processes;
  }

  override async release(run: Run): Promise<void> {
    this.runIds.delete(handleOf(run)?.containerId ?? "");
    await super.release(run);
  }

  /** Only a container that Curfew made, and in which nothing was written, is removed. Its volumes never are. */
  override async retire(run: Run, { purpose }: Retirement): Promise<string | null> {
    const container = purpose === "end" && (await this.containerOf(run));
    if (!container || container.State.Running) return null;
    const name = container.Name.slice(1);
    if (run.origin || !this.engine.isLocal || (await holdsFiles(this.engine, container)))
      return `The container ${name} is stopped, and kept with its files.`;
    await this.engine
      .call((docker) => docker.getContainer(container.Id).remove({ v: false }), START_MS)
      .catch(unless(404));
    return `The container ${name} held nothing of its own, and was removed.`;
  }

  protected async openLine(run: Run, events: LineEvents): Promise<Line> {
    return attach(this.engine, await this.requireContainer(run), events);
  }

  private async observeStopped(run: Run): Promise<Observation> {
    const container = run.handle && (await this.containerOf(run).catch(messageOf));
    if (typeof container === "string") return { state: "unknown", cause: container };
    if (container?.State.Running) return { state: "unknown", cause: "Its container is starting again." };
    return { state: "gone", exit: exitOf(container), leftovers: 0 };
  }

  private async containerOf(run: Run): Promise<Docker.ContainerInspectInfo | null> {
    const handle = handleOf(run);
    const container = await inspectContainer(
      this.engine,
      handle?.containerId ?? run.origin ?? containerNameOf(run),
    );
    if (handle && !container) this.engine.requireSameAs(handle.engine);
    return container;
  }

  private async requireContainer(run: Run): Promise<Docker.ContainerInspectInfo> {
    const container = await this.containerOf(run);
    if (container) return container;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "Its container has been removed.",
      "Check the agent's status.",
    );
  }
}
