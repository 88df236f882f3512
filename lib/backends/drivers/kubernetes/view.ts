import type { V1Job, V1Pod } from "@kubernetes/client-node";
import { groupBy } from "@/lib/util/collections";
import type { Candidate } from "../contract";
import type { Api } from "./api";
import { canEnd, type Owner, type Owners, originOf } from "./owners";
import { containerOf, hasEnded } from "./pods";
import { mirrorNamespace, type Namespace } from "./watch";

const ADOPT_LABEL = "curfew.adopt";

const MAX_REMOVED_KEPT = 2000;

export interface Snapshot {
  jobs: V1Job[];
  /** By their owner's uid. */
  pods: Map<string, { owner: Owner; pod: V1Pod }[]>;
}

/** What the configured namespaces hold, and the last state of each deleted Pod. */
export class ClusterView {
  private namespaces: Namespace[] | null = null;
  /** By the Pod's uid, oldest first. */
  private readonly removed = new Map<string, { owner: Promise<Owner | null>; pod: V1Pod }>();

  constructor(
    private readonly api: Api,
    private readonly owners: Owners,
    private readonly names: string[],
    private readonly onChange: (ownerUid: string) => void,
  ) {}

  async snapshot(): Promise<Snapshot> {
    this.namespaces ??= this.names.map((name) =>
      mirrorNamespace(
        this.api,
        name,
        (pod, isRemoved) => this.seePod(pod, isRemoved),
        (job) => this.onChange(job.metadata?.uid ?? ""),
      ),
    );
    const [jobs, pods] = await Promise.all([
      Promise.all(this.namespaces.map(({ jobs }) => jobs.all())),
      Promise.all(this.namespaces.map(({ pods }) => pods.all())),
    ]);
    const owned = [];
    for (const pod of pods.flat()) owned.push({ pod, owner: await this.owners.of(pod) });
    return { jobs: jobs.flat(), pods: groupBy(owned, ({ owner }) => owner.uid) };
  }

  async removedPodsOf({ uid }: Owner): Promise<V1Pod[]> {
    const pods: V1Pod[] = [];
    for (const { owner, pod } of this.removed.values()) if ((await owner)?.uid === uid) pods.push(pod);
    return pods;
  }

  /** Labelled Jobs and Pods. An owner with several Pods is left out, since ending it would end them all. */
  async candidates(): Promise<(Candidate & { origin: string; pod: V1Pod })[]> {
    const { jobs, pods } = await this.snapshot();
    return [...pods.values()].flatMap((owned) => {
      const [first, ...others] = owned.filter(
        ({ pod }) => !hasEnded(pod) && !pod.metadata?.deletionTimestamp,
      );
      if (!first) return [];
      const { owner, pod } = first;
      const job = jobs.find(({ metadata }) => metadata?.uid === owner.uid);
      const labels = { ...pod.metadata?.labels, ...job?.metadata?.labels };
      if (labels[ADOPT_LABEL] !== "true" || !canEnd(owner) || (others.length > 0 && !job)) return [];
      const { command = [], args = [], workingDir, image = "" } = containerOf(pod);
      return {
        id: `k8s_${owner.uid.slice(0, 13)}`,
        origin: originOf(owner),
        name: labels["curfew.name"] || owner.name,
        issue: labels["curfew.issue"],
        place: `${owner.kind} ${owner.namespace}/${owner.name}`,
        directory: workingDir ?? ".",
        command: command.length + args.length > 0 ? [...command, ...args] : [image],
        isAgent: true,
        pod,
      };
    });
  }

  close(): void {
    for (const { pods, jobs } of this.namespaces ?? []) for (const mirror of [pods, jobs]) mirror.close();
    this.namespaces = null;
  }

  private seePod(pod: V1Pod, isRemoved: boolean): void {
    const owner = this.owners.of(pod).catch(() => null);
    if (isRemoved)
      this.removed.set(pod.metadata?.uid ?? "", {
        owner,
        pod: { ...pod, metadata: { ...pod.metadata, managedFields: undefined } },
      });
    if (this.removed.size > MAX_REMOVED_KEPT) this.removed.delete(this.removed.keys().next().value ?? "");
    void owner.then((found) => found && this.onChange(found.uid));
  }
}
