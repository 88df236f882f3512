import path from "node:path";
import type { V1Job, V1Pod } from "@kubernetes/client-node";
import type { Disk } from "@/lib/backends/git/disk";
import { RemoteDisk } from "@/lib/backends/git/remote-disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";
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
import { UNKNOWN_EXIT } from "../local/run-folders";
import { renderLog } from "../streams/screen";
import { StreamTerminal } from "../streams/terminal";
import { Unreachable } from "../unreachable";
import { Api } from "./api";
import { markAgainstEviction } from "./eviction";
import { handleOf, type KubernetesHandle } from "./handle";
import { podHosting } from "./hosting";
import { attach, execIn, processesOf, readLog } from "./io";
import { Jobs } from "./jobs";
import { judgeOwner } from "./judge";
import { asOwner, isJobOver, type Owner, Owners, parseOrigin } from "./owners";
import { containerOf, hasEnded, isRunning, outlivesPod } from "./pods";
import type { KubernetesSettings } from "./settings";
import { dropFinalizers } from "./stop";
import { stopRun } from "./stop-run";
import { ClusterView, type Snapshot } from "./view";

const SCREEN_MS = 1000;

/** An agent is a Job, or an adopted Pod with whatever owns it. Only a kubelet's report proves that it has ended. */
export class KubernetesDriver implements Driver {
  readonly isLocal = false;
  readonly canSpawn = true;
  readonly usesImages = true;
  readonly whyNoFreezer = "Kubernetes cannot freeze a Pod, only suspend its Job.";
  readonly terminal: StreamTerminal;
  readonly hosting = podHosting;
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
    this.agentUrl = settings.url;
    this.api = new Api(settings);
    this.terminal = new StreamTerminal(homeRoot, async (run, events) =>
      attach(this.api, await this.requireRunningPod(run), events),
    );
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

  onDeath(listener: (runId: string) => void): () => void {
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
    // Start the watch first, so that it sees any Pod that is deleted from now on.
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
    if (!found) throw candidateGone("That Pod has ended.");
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
      // A watch cannot tell that the API server hangs, so ask it directly.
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
      return allUnknown(runs, messageOf(error));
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
    if (pods.some(isRunning)) return (await this.terminal.open(run)).screen.history(lines);
    const last = pods.at(-1);
    // A kubelet removes a deleted Pod's log with its containers, and answers with its own words instead.
    const log =
      last && !last.metadata?.deletionTimestamp && (await readLog(this.api, last, lines).catch(() => null));
    return log ? renderLog(log, lines) : (this.terminal.lastScreenOf(run)?.history(lines) ?? null);
  }

  attachCommand(run: Run): string[] | null {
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

  async stop(run: Run, options: StopOptions): Promise<StopResult> {
    const { api, owners, view } = this;
    await view.snapshot();
    const cluster = { api, owners, view, inspect: () => this.inspect(run) };
    return stopRun(cluster, run, await this.ownerOf(run), options);
  }

  async release(run: Run): Promise<void> {
    this.runIds.delete(handleOf(run)?.uid ?? "");
    this.terminal.release(run);
    await dropFinalizers(this.api, await this.podsOf(run));
  }

  close(): void {
    this.view.close();
    this.api.close();
    this.terminal.close();
  }

  private async requireRunningPod(run: Run): Promise<V1Pod> {
    const pod = (await this.podsOf(run)).find(isRunning);
    if (pod) return pod;
    throw new CurfewError("FAILED_PRECONDITION", "It has no Pod that runs.", "Check its status.");
  }

  private async judge(run: Run, snapshot: Snapshot): Promise<Observation> {
    const owner = handleOf(run);
    if (!owner) return { state: "gone", exit: UNKNOWN_EXIT, leftovers: 0 };
    if (!this.settings.namespaces.includes(owner.namespace))
      return { state: "unknown", cause: `The namespace ${owner.namespace} is no longer configured.` };
    this.runIds.set(owner.uid, run.runId);
    const screen = (): Promise<string | null> => bestEffort(this.terminal.screenOf(run), SCREEN_MS);
    const seen = await judgeOwner(owner, snapshot, { view: this.view, owners: this.owners, screen });
    return seen.state === "alive" ? { ...seen, outputMark: this.terminal.lastScreenOf(run)?.bytesFed } : seen;
  }

  /** A failure is ignored: an agent that can be evicted is still worth supervising. */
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
