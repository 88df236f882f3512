import { setTimeout as sleep } from "node:timers/promises";
import type { V1Job, V1ListMeta, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import { asError } from "@/lib/util/batched";
import { keyBy } from "@/lib/util/collections";
import { Unreachable } from "../unreachable";
import type { Api, Clients } from "./api";

const RETRY_MS = 1000;

/** A watch that has gone quiet cannot be told from one that hangs, so each is begun again after this long. */
const WATCH_SECONDS = 120;

type Item = { metadata?: V1ObjectMeta };

const uidOf = ({ metadata }: Item): string => metadata?.uid ?? "";

/** One kind of object in one namespace: a list, then a watch from that list's version, and the same again after any break. */
export class Mirror<Kept extends Item> {
  private items = new Map<string, Kept>();
  private state: Promise<Error | null>;
  private readonly stopping = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly path: string,
    private readonly list: (clients: Clients) => Promise<{ items: Kept[]; metadata?: V1ListMeta }>,
    private readonly onChange: (item: Kept, isRemoved: boolean) => void,
  ) {
    const first = this.relist();
    this.state = first.then(() => null, asError);
    void this.follow(first);
  }

  /** Throws while it may be out of date. */
  async all(): Promise<Kept[]> {
    const failure = await this.state;
    if (failure) throw failure;
    return [...this.items.values()];
  }

  close(): void {
    this.stopping.abort();
  }

  private async follow(first: Promise<string>): Promise<void> {
    for (let listing = first; !this.stopping.signal.aborted; listing = this.relist()) {
      this.state = listing.then(() => null, asError);
      const startedAt = performance.now();
      await listing.then((version) => this.watch(version)).catch(() => {});
      await sleep(Math.max(0, RETRY_MS - (performance.now() - startedAt)), undefined, { ref: false });
      if (this.stopping.signal.aborted) break;
    }
    this.state = Promise.resolve(new Unreachable("Curfew has closed its connection to Kubernetes."));
  }

  private async relist(): Promise<string> {
    const { items, metadata } = await this.api.call(this.list);
    const earlier = this.items;
    this.items = keyBy(items, uidOf);
    for (const [uid, item] of earlier) if (!this.items.has(uid)) this.onChange(item, true);
    for (const item of items)
      if (earlier.get(uidOf(item))?.metadata?.resourceVersion !== item.metadata?.resourceVersion)
        this.onChange(item, false);
    return metadata?.resourceVersion ?? "";
  }

  private async watch(resourceVersion: string): Promise<void> {
    const { library, config } = await this.api.call(async (clients) => clients);
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const onEvent = (type: string, item: Kept): void => {
      if (ending.signal.aborted || type === "BOOKMARK") return;
      if (type === "ERROR") return void end();
      if (type === "DELETED") this.items.delete(uidOf(item));
      else this.items.set(uidOf(item), item);
      this.onChange(item, type === "DELETED");
    };
    const watching = new library.Watch(config).watch(
      this.path,
      { resourceVersion, timeoutSeconds: WATCH_SECONDS },
      onEvent,
      end,
    );
    watching.catch(end);
    this.stopping.signal.addEventListener("abort", end, { signal: ending.signal });
    if (!this.stopping.signal.aborted)
      await sleep((WATCH_SECONDS + 5) * 1000, undefined, { signal: ending.signal, ref: false }).catch(
        () => {},
      );
    end();
    watching.then((request) => request.abort()).catch(() => {});
  }
}

export interface Namespace {
  pods: Mirror<V1Pod>;
  jobs: Mirror<V1Job>;
}

export function mirrorNamespace(
  api: Api,
  namespace: string,
  onPod: (pod: V1Pod, isRemoved: boolean) => void,
  onJob: (job: V1Job) => void,
): Namespace {
  return {
    pods: new Mirror(
      api,
      `/api/v1/namespaces/${namespace}/pods`,
      ({ core }) => core.listNamespacedPod({ namespace }),
      onPod,
    ),
    jobs: new Mirror(
      api,
      `/apis/batch/v1/namespaces/${namespace}/jobs`,
      ({ batch }) => batch.listNamespacedJob({ namespace }),
      onJob,
    ),
  };
}
