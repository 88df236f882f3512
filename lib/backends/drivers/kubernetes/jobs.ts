import type { V1Job } from "@kubernetes/client-node";
import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError } from "@/lib/util/errors";
import { pollUntil } from "@/lib/util/wait";
import type { Run } from "../contract";
import { type Api, unlessGone } from "./api";
import { DO_NOT_EVICT, toleratingSilentNode } from "./eviction";
import { asOwner, isJobOver, type Owner, type Owners } from "./owners";
import { hasEnded, isRunning, whyStuck } from "./pods";
import type { KubernetesSettings } from "./settings";

const AGENT_LABEL = "curfew.agent";
const RUN_ANNOTATION = "curfew.dev/run";
const DEFAULT_DIRECTORY = "/work";
const SUSPEND_GRACE_SECONDS = 10;

/** A Pod that is still pending after this long counts as started, and shows why it waits. */
const START_MS = 15_000;

const nameOf = ({ agentId }: Run): string => `curfew-${agentId.replace("_", "-")}`;

/** Starts the Jobs of spawned agents, and resumes those that were suspended. */
export class Jobs {
  constructor(
    private readonly api: Api,
    private readonly owners: Owners,
    private readonly settings: KubernetesSettings,
  ) {}

  directoryOf(directory: string): string {
    return directory.replace(/^~(?=\/|$)/, () =>
      String(this.settings.container.workingDir ?? DEFAULT_DIRECTORY),
    );
  }

  /** The Job that Curfew made for this agent. */
  async find(run: Run): Promise<V1Job | null> {
    const address = { namespace: this.settings.namespaces[0] ?? "", name: nameOf(run) };
    const job = await this.api.call(({ batch }) => batch.readNamespacedJob(address)).catch(unlessGone);
    return job?.metadata?.labels?.[AGENT_LABEL] === run.agentId ? job : null;
  }

  /** It is made suspended, so that its environment is there before its Pod is. */
  async prepare(run: Run, launch: Launch): Promise<V1Job> {
    let job = await this.find(run);
    if (job && job.metadata?.annotations?.[RUN_ANNOTATION] === run.runId) return job;
    // One that has finished cannot be run again.
    if (job && isJobOver({ ...job, spec: undefined })) await this.owners.remove(asOwner("Job", job));
    job =
      (await this.find(run)) ??
      (await this.api.call(({ batch }) =>
        batch.createNamespacedJob({
          namespace: this.settings.namespaces[0] ?? "",
          body: this.manifest(run, launch),
        }),
      ));
    const { namespace, name, uid } = asOwner("Job", job);
    const body = {
      metadata: { name, ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, uid }] },
      stringData: launch.env,
    };
    await this.api
      .call(({ core }) => core.createNamespacedSecret({ namespace, body }))
      .catch((error) =>
        error.status === 409
          ? this.api.call(({ core }) => core.replaceNamespacedSecret({ namespace, name, body }))
          : Promise.reject(error),
      );
    return job;
  }

  async resume(run: Run, job: V1Job): Promise<void> {
    const owner: Owner = asOwner("Job", job);
    const earlier = new Set((await this.owners.podsOf(owner)).map(({ metadata }) => metadata?.uid));
    if (job.metadata?.annotations?.[RUN_ANNOTATION] === run.runId) earlier.clear();
    else await this.owners.changeJob(owner, false, { [RUN_ANNOTATION]: run.runId });
    await pollUntil(
      async () => {
        const pod = (await this.owners.podsOf(owner)).find(
          ({ metadata }) => !earlier.has(metadata?.uid) && !metadata?.deletionTimestamp,
        );
        const stuck = pod && whyStuck(pod);
        if (stuck)
          throw new CurfewError(
            "FAILED_PRECONDITION",
            `Its Pod cannot start (${stuck}).`,
            "Check its image and the backend's settings.",
          );
        return pod && (isRunning(pod) || hasEnded(pod));
      },
      { timeoutMs: START_MS },
    );
  }

  private manifest(run: Run, { command, directory, image }: Launch): V1Job {
    const { pod, container, allowEviction } = this.settings;
    const labels = { [AGENT_LABEL]: run.agentId, "app.kubernetes.io/managed-by": "curfew" };
    const agent = {
      ...container,
      name: "agent",
      image: image ?? this.settings.image,
      // The kubelet would put variables in for $(NAME).
      args: command.map((word) => word.replaceAll("$", () => "$$")),
      workingDir: this.directoryOf(directory),
      envFrom: [...((container.envFrom as object[] | undefined) ?? []), { secretRef: { name: nameOf(run) } }],
      tty: true,
      stdin: true,
    };
    const spec = {
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: SUSPEND_GRACE_SECONDS,
      ...pod,
      ...(!allowEviction && { tolerations: toleratingSilentNode((pod.tolerations as [] | undefined) ?? []) }),
      restartPolicy: "Never",
      containers: [agent, ...((pod.containers as [] | undefined) ?? [])],
    };
    const annotations = allowEviction ? {} : DO_NOT_EVICT;
    return {
      metadata: { name: nameOf(run), labels },
      spec: { suspend: true, backoffLimit: 0, template: { metadata: { labels, annotations }, spec } },
    };
  }
}
