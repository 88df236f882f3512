import type { Disk } from "@/lib/backends/git/disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { keyBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { allUnknown, candidateGone } from "../answers";
import type {
  Adoption,
  Candidate,
  Driver,
  Health,
  Inspection,
  Observation,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { renderLog } from "../streams/screen";
import { StreamTerminal } from "../streams/terminal";
import { EngineContainers, inspectContainer, processesOf } from "./containers";
import { createContainer, hasRun, requireLaunchable, stampOf, writeLaunchFile } from "./create";
import { ContainerFinder, type DockerHandle, handleFor, handleOf } from "./discovery";
import { diskOf } from "./disk";
import { Engine, unless } from "./engine";
import { followEvents } from "./events";
import { DockerFreezer } from "./freezer";
import { DockerHosting } from "./hosting";
import { attach, readLog, resize } from "./io";
import { containerOf, exitOf, requireContainer } from "./run-container";
import type { DockerSettings } from "./settings";
import { stopRun } from "./stop";
import { UsageSampler } from "./usage";

const START_MS = 60_000;

/** An agent is one container. Hibernate and wake stop and start the same one. */
export class DockerDriver implements Driver {
  readonly isLocal = false;
  readonly canSpawn = true;
  readonly usesImages = true;
  readonly terminal: StreamTerminal;
  readonly freezer: DockerFreezer;
  readonly hosting: DockerHosting;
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
    this.engine = new Engine(settings);
    this.terminal = new StreamTerminal(homeRoot, async (run, events) =>
      attach(this.engine, await requireContainer(this.engine, run), events),
    );
    this.freezer = new DockerFreezer(this.engine, this.terminal);
    this.hosting = new DockerHosting(this.engine);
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

  onDeath(listener: (runId: string) => void): () => void {
    return followEvents(this.engine, (id) => this.runIds.has(id) && listener(this.runIds.get(id) as string));
  }

  async validate(launch: Launch, run?: Run): Promise<void> {
    const existing = run && (await containerOf(this.engine, run));
    if (run?.origin && !existing)
      throw new CurfewError("FAILED_PRECONDITION", "Its container has been removed.", "Start a new one.");
    if (!existing) requireLaunchable(this.engine, { image: this.settings.image, ...launch });
  }

  async spawn(run: Run, asked: Launch): Promise<DockerHandle> {
    const { engine } = this;
    const launch = { image: this.settings.image, ...asked };
    if (!run.origin && !(await containerOf(this.engine, run)))
      await createContainer(engine, this.settings, run, launch);
    const container = await requireContainer(this.engine, run);
    const { Id, State } = container;
    if (!State.Running && (run.origin || !(await hasRun(engine, run, container)))) {
      if (!run.origin) await writeLaunchFile(engine, Id, launch, stampOf(run, container));
      // Attach before the start, so that its first prompt is seen.
      await this.terminal.open(run);
      await engine.call((docker) => docker.getContainer(Id).start(), START_MS).catch(unless(304));
      if (container.Config.Tty) await resize(engine, Id);
    }
    this.runIds.set(Id, run.runId);
    return handleFor(engine, await requireContainer(this.engine, run));
  }

  discover(): Promise<Candidate[]> {
    return this.finder.find();
  }

  async adopt(_: Run, candidateId: string): Promise<Adoption> {
    const candidate = (await this.discover()).find(({ id }) => id === candidateId);
    const container = candidate?.origin && (await inspectContainer(this.engine, candidate.origin));
    if (!candidate || !container) throw candidateGone("That container has stopped.");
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
        // A paused container cannot be attached to.
        const screen = await this.terminal.screenOf(run).catch(() => null);
        return [
          run.runId,
          {
            state: "alive",
            ...this.usage.of(id),
            localProcesses: [],
            held: listed.State === "paused",
            screen,
            outputMark: this.terminal.lastScreenOf(run)?.bytesFed,
          },
        ];
      });
      return new Map(await Promise.all(observations));
    } catch (error) {
      return allUnknown(runs, messageOf(error));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    const container = await containerOf(this.engine, run);
    return { processes: container ? await processesOf(this.engine, container) : [], spared: [] };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const container = run.handle && (await containerOf(this.engine, run));
    if (!container) return null;
    const live = container.State.Running && (await this.terminal.open(run).catch(() => null));
    return live ? live.screen.history(lines) : renderLog(await readLog(this.engine, container, lines), lines);
  }

  attachCommand(run: Run): string[] | null {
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
      find: () => containerOf(this.engine, run),
    });
  }

  stop(run: Run, options: StopOptions): Promise<StopResult> {
    return stopRun(this.engine, run, options);
  }

  async release(run: Run): Promise<void> {
    this.runIds.delete(handleOf(run)?.containerId ?? "");
    this.terminal.release(run);
  }

  close(): void {
    this.terminal.close();
  }

  private async observeStopped(run: Run): Promise<Observation> {
    const container = run.handle && (await containerOf(this.engine, run).catch(messageOf));
    if (typeof container === "string") return { state: "unknown", cause: container };
    if (container?.State.Running) return { state: "unknown", cause: "Its container is starting again." };
    return { state: "gone", exit: exitOf(container), leftovers: 0 };
  }
}
