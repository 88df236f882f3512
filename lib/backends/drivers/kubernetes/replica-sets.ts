import type { V1Pod, V1ReplicaSet } from "@kubernetes/client-node";
import { pollUntil } from "@/lib/util/wait";
import { type Api, unlessGone } from "./api";
import { ADD_FINALIZER, DROP_FINALIZER, unlessDeleting } from "./finalizer";
import { controllerOf, type Owner, type Owners } from "./owners";

/** A controller that has not noticed by then is stalled, and makes no Pods either. */
const NOTICE_MS = 2000;

async function patch(api: Api, { namespace, name, uid }: Owner, metadata: object): Promise<void> {
  const body = { metadata: { uid, ...metadata } };
  await api
    .call(({ apps, merging }) => apps.patchNamespacedReplicaSet({ namespace, name, body }, merging))
    .catch(unlessGone);
}

async function hasNoticed(owners: Owners, replicaSet: Owner): Promise<boolean> {
  const found = await owners.read<V1ReplicaSet>(replicaSet);
  return !found || (found.status?.observedGeneration ?? 0) >= (found.metadata?.generation ?? 0);
}

/**
 * A ReplicaSet replaces a Pod the moment its deletion starts, and once the ReplicaSet has gone its Pods are deleted
 * with their own grace period. One that is deleted but held does neither, so `work` runs in that state.
 */
export async function withReplicaSetsHalted(
  api: Api,
  owners: Owners,
  pods: V1Pod[],
  work: () => Promise<unknown>,
): Promise<void> {
  const controllers = pods.flatMap((pod) => controllerOf(pod) ?? []);
  const replicaSets = new Map(
    controllers.filter(({ kind }) => kind === "ReplicaSet").map((one) => [one.uid, one]),
  );
  try {
    for (const replicaSet of replicaSets.values()) {
      await patch(api, replicaSet, ADD_FINALIZER).catch(unlessDeleting);
      await owners.remove(replicaSet);
      await pollUntil(() => hasNoticed(owners, replicaSet), { timeoutMs: NOTICE_MS });
    }
    await work();
  } finally {
    for (const replicaSet of replicaSets.values()) await patch(api, replicaSet, DROP_FINALIZER);
  }
}
