import path from "node:path";
import type { V1Job, V1Pod } from "@kubernetes/client-node";
import type { Disk } from "@/lib/backends/git/disk";
import { RemoteDisk } from "@/lib/backends/git/remote-disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";
import { NO_CAPABILITIES } from "../base-driver";
import type {
  Adoption,
  Candidate,
  Driver,
  Handle,
  Health,
  Inspection,
  Loss,
  Observation,
  ProcessSummary,
  Purpose,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { renderLog } from "../streams/screen";
import { type Line, type LineEvents, StreamDriver } from "../streams/stream-driver";
import { Unreachable } from "../unreachable";
import { Api } from "./api";
import { markAgainstEviction } from "./eviction";
import { execIn, openLine, processesOf, readLog } from "./io";
import { Jobs } from "./jobs";
import { judgeOwner, vanished } from "./judge";
import { asOwner, isJobOver, type Owner, Owners, parseOrigin } from "./owners";
import { containerOf, exitOf, hasEnded, isRunning, outlivesPod } from "./pods";
import type { KubernetesSettings } from "./settings";
import { stopOwner, undoAdoption } from "./stop";
import { ClusterView, type Snapshot } from "./view";

interface KubernetesHandle extends Handle, Owner {
  version: 1;
  /** Its directory is on a volume that outlives the Pod. */
  keepsDirectory: boolean;
}

const KILLED = 137;
const SCREEN_MS = 1000;

const handleOf = (run: Run): KubernetesHandle | null => run.handle as KubernetesHandle | null;

/** An agent is a Job, or an adopted Pod with whatever owns it. Only a kubelet's word proves an end. */
export class KubernetesDriver extends StreamDriver implements Driver {
  readonly capabilities = { ...NO_CAPABILITIES, spawn: true, images: true, adopt: true, terminal: true };
  readonly agentUrl: string | undefined;
  private readonly api: Api;
  private readonly owners: Owners;
  private readonly jobs: Jobs;
  private readonly view: ClusterView;
  private readonly listeners = new Set<(runId: string) => void>();
  /** By the owner's uid. */
  private readonly runIds = new Map<string, string>();

  constructor(
    private readonly settings: KubernetesSettings,
    private readonly homeRoot: string,
  ) {
    super(homeRoot);
    this.agentUrl = settings.url;
    this.api = new Api(settings);
    this.owners = new Owners(this.api);
    this.jobs = new Jobs(this.api, this.owners, settings);
    this.view = new ClusterView(this.api, this.owners, settings.namespaces, (uid) => {
      const runId = this.runIds.get(uid);
      if (runId) for (const listener of this.listeners) listener(runId);
    });
  }

  async health(): Promise<Health> {
    const version = await this.probe();
    await this.view.snapshot();
    return { status: "ok", detail: `Kubernetes ${version}, in ${this.settings.namespaces.join(", ")}` };
  }

  override onDeath(listener: (runId: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async validate({ image = this.settings.image }: Launch, run?: Run): Promise<void> {
    if (run?.origin) await this.adoptedJob(run.origin);
    else if (!image)
      throw new CurfewError(
        "INVALID_ARGUMENT",
        "A Job needs an image.",
        "Give one with --image, or set the backend's `image`.",
      );
    else await this.probe();
  }

  async spawn(run: Run, launch: Launch): Promise<KubernetesHandle> {
    // So that a Pod that is deleted from now on is seen to go.
    await this.view.snapshot();
    const job = run.origin ? await this.adoptedJob(run.origin) : await this.jobs.prepare(run, launch);
    await this.jobs.resume(run, job);
    await this.protect(await this.owners.podsOf(asOwner("Job", job)));
    const template = job.spec?.template ?? {};
    return {
      version: 1,
      ...asOwner("Job", job),
      keepsDirectory: outlivesPod(template, containerOf(template).workingDir ?? ""),
    };
  }

  async discover(): Promise<Candidate[]> {
    return (await this.view.candidates()).map(({ pod: _, ...candidate }) => candidate);
  }

  async adopt(_: Run, candidateId: string): Promise<Adoption> {
    const found = (await this.view.candidates()).find(({ id }) => id === candidateId);
    if (!found)
      throw new CurfewError("NOT_FOUND", "That Pod has ended.", "Run `curfew adopt` to see what is there.");
    const { origin, pod, command, directory } = found;
    const owner = parseOrigin(origin);
    await this.protect([pod]);
    const handle: KubernetesHandle = { version: 1, ...owner, keepsDirectory: outlivesPod(pod, directory) };
    return {
      handle,
      launch: { command, directory, env: {} },
      obstacle: owner.kind === "Job" ? null : `Only a Job can be suspended, and this is a ${owner.kind}.`,
    };
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    try {
      // A watch on a server that hangs says nothing.
      await this.probe();
      const snapshot = await this.view.snapshot();
      return new Map(
        await Promise.all(
          runs.map(
            async (run): Promise<[string, Observation]> => [run.runId, await this.judge(run, snapshot)],
          ),
        ),
      );
    } catch (error) {
      return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause: messageOf(error) }]));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    const live = (await this.podsOf(run)).filter((pod) => !hasEnded(pod));
    return {
      processes: (await Promise.all(live.map((pod) => processesOf(this.api, pod)))).flat(),
      spared: [],
    };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    const pods = run.handle ? await this.podsOf(run) : [];
    if (pods.some(isRunning)) return (await this.lineOf(run)).screen.history(lines);
    const last = pods.at(-1);
    // A kubelet removes a deleted Pod's log with its containers, and answers with its own words instead.
    const log =
      last && !last.metadata?.deletionTimestamp && (await readLog(this.api, last, lines).catch(() => null));
    return log ? renderLog(log, lines) : (this.lastScreenOf(run)?.history(lines) ?? null);
  }

  override attachCommand(run: Run): string[] | null {
    const { kubeconfig, context } = this.settings;
    const handle = handleOf(run);
    const flags = [
      ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
      ...(context ? ["--context", context] : []),
    ];
    return (
      handle && [
        "kubectl",
        ...flags,
        "--namespace",
        handle.namespace,
        "attach",
        "-it",
        `${handle.kind.toLowerCase()}/${handle.name}`,
      ]
    );
  }

  disk(run: Run, directory: string): Disk {
    const exec = execIn(this.api, async () => {
      const live = (await this.podsOf(run)).filter((pod) => !hasEnded(pod));
      if (live.length > 1)
        throw new Error(`it has ${live.length} Pods, and Curfew can read only an agent that has one`);
      return live[0];
    });
    return new RemoteDisk({
      id: run.agentId,
      directory: this.jobs.directoryOf(directory),
      exec,
      rescues: path.join(this.homeRoot, "rescues"),
    });
  }

  override lossOf(run: Run, purpose: Purpose): Loss | null {
    const handle = handleOf(run);
    if (!handle) return null;
    const what = `${purpose === "end" ? `Deleting the ${handle.kind}` : "Suspending the Job"} destroys its Pod`;
    return handle.keepsDirectory
      ? {
          description: `${what}. Its directory is on a volume that stays, and its other files are lost.`,
          takesWork: false,
          copy: "first",
        }
      : {
          description: `${what} and its disk. Its repository is copied out first; ignored files, files outside it and the conversation are lost.`,
          takesWork: true,
          copy: "first",
        };
  }

  override wakeNote(): string {
    return "Its Job makes a new Pod, which runs its command afresh. Of its old disk only volumes and the rescue snapshot are left.";
  }

  override freezeObstacle(): string {
    return "Kubernetes cannot freeze a Pod, only suspend its Job.";
  }

  async stop(run: Run, request: StopOptions): Promise<StopResult> {
    const { graceMs, beforeSignal } = request;
    const result = { survivors: [], spared: [], warnings: [], containment: "pod" };
    await this.view.snapshot();
    const owner = await this.ownerOf(run);
    if (!owner) return { ...result, exit: UNKNOWN_EXIT };
    const before = await this.owners.podsOf(owner);
    const isThere = before.length > 0 || (await this.owners.read(owner)) !== null;
    const { processes } = await this.inspect(run);
    const signalled = (signal: string): ProcessSummary[] =>
      processes.map(({ pid, name, start, memoryBytes }) => ({ pid, name, start, memoryBytes, signal }));
    if (processes.length > 0) await beforeSignal(signalled("SIGTERM"));
    const pods = await stopOwner(this.api, this.owners, owner, request);

    // The watch may be a moment behind on a Pod that went without being held.
    const missing = before.filter(({ metadata }) => !pods.some((pod) => pod.metadata?.uid === metadata?.uid));
    const removed = await this.view.removedPodsOf(owner);
    const lastSeen = [
      ...removed,
      ...missing.filter(({ metadata }) => !removed.some((pod) => pod.metadata?.uid === metadata?.uid)),
    ];
    const unproven = lastSeen.filter((pod) => !hasEnded(pod));
    if (run.handle && (unproven.length > 0 || (!isThere && removed.length === 0)))
      throw new Unreachable(vanished(unproven), "Check its node.");
    const exit = exitOf(pods.at(-1) ?? removed.at(-1));
    if (processes.length > 0 && (exit.code === KILLED || (graceMs === null && exit.code === null)))
      await beforeSignal(signalled("SIGKILL"));
    const containers = before
      .filter((pod) => !hasEnded(pod))
      .flatMap(({ metadata, status }) =>
        (status?.containerStatuses ?? []).map(({ name, containerID = "" }) => ({
          id: containerID.replace(/^.*\/\//, ""),
          name: `${metadata?.name}/${name}`,
        })),
      );
    return { ...result, exit, ...(containers.length > 0 && { containers }) };
  }

  override async release(run: Run): Promise<void> {
    this.runIds.delete(handleOf(run)?.uid ?? "");
    await super.release(run);
    await undoAdoption(this.api, await this.podsOf(run));
  }

  override close(): void {
    this.view.close();
    this.api.close();
    super.close();
  }

  protected async openLine(run: Run, events: LineEvents): Promise<Line> {
    const pod = (await this.podsOf(run)).find(isRunning);
    if (pod) return openLine(this.api, pod, events);
    throw new CurfewError("FAILED_PRECONDITION", "It has no Pod that runs.", "Check its status.");
  }

  private async judge(run: Run, snapshot: Snapshot): Promise<Observation> {
    const owner = handleOf(run);
    if (!owner) return { state: "gone", exit: UNKNOWN_EXIT, leftovers: 0 };
    if (!this.settings.namespaces.includes(owner.namespace))
      return { state: "unknown", cause: `The namespace ${owner.namespace} is no longer configured.` };
    this.runIds.set(owner.uid, run.runId);
    const screen = (): Promise<string | null> => bestEffort(this.screenOf(run), SCREEN_MS);
    const seen = await judgeOwner(owner, snapshot, { view: this.view, owners: this.owners, screen });
    return seen.state === "alive" ? { ...seen, outputMark: this.lastScreenOf(run)?.bytesFed } : seen;
  }

  /** An agent is better off supervised without the marks than not at all. */
  private async protect(pods: V1Pod[]): Promise<void> {
    if (!this.settings.allowEviction) await markAgainstEviction(this.api, pods).catch(() => {});
  }

  private async probe(): Promise<string> {
    return (await this.api.call(({ library, config }) => config.makeApiClient(library.VersionApi).getCode()))
      .gitVersion;
  }

  private async ownerOf(run: Run): Promise<Owner | null> {
    const known = handleOf(run) ?? (run.origin ? parseOrigin(run.origin) : null);
    if (known && !this.settings.namespaces.includes(known.namespace))
      throw new Unreachable(
        `The namespace ${known.namespace} is no longer configured.`,
        "Put it back in config.yaml.",
      );
    const job = known ? null : await this.jobs.find(run);
    return known ?? (job && asOwner("Job", job));
  }

  private async podsOf(run: Run): Promise<V1Pod[]> {
    const owner = await this.ownerOf(run);
    return owner ? this.owners.podsOf(owner) : [];
  }

  private async adoptedJob(origin: string): Promise<V1Job> {
    const job = await this.owners.read(parseOrigin(origin));
    if (job && !isJobOver({ ...job, spec: undefined })) return job;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "Its Job has finished, or has been deleted.",
      "Start a new one.",
    );
  }
}
