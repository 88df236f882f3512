import type { V1Pod } from "@kubernetes/client-node";
import { pollUntil } from "@/lib/util/wait";
import type { StopOptions } from "../contract";
import { Unreachable } from "../unreachable";
import { type Api, unlessGone } from "./api";
import { ADD_FINALIZER, DROP_FINALIZER, FINALIZER, unlessDeleting } from "./finalizer";
import { OWNER_ANNOTATION, type Owner, type Owners, originOf } from "./owners";
import { addressOf, hasEnded, patchPod } from "./pods";
import { withReplicaSetsHalted } from "./replica-sets";

/** How long after its grace period a kubelet may take to report the end, before the step blocks. */
const REPORT_MS = 12_000;

const isHeld = ({ metadata }: V1Pod): boolean => Boolean(metadata?.finalizers?.includes(FINALIZER));

/** Adds the finalizer, so the Pod's final status can be read. A Pod that is already being deleted is watched instead. */
async function hold(api: Api, owner: Owner, pod: V1Pod): Promise<void> {
  if (isHeld(pod) || pod.metadata?.deletionTimestamp) return;
  await patchPod(api, pod, {
    ...ADD_FINALIZER,
    annotations: { [OWNER_ANNOTATION]: originOf(owner) },
  }).catch(unlessDeleting);
}

/** Lets the cluster delete the Pods that `hold` kept and that have ended. */
export async function dropFinalizers(api: Api, pods: V1Pod[]): Promise<void> {
  for (const pod of pods.filter((one) => isHeld(one) && hasEnded(one)))
    await patchPod(api, pod, DROP_FINALIZER);
}

/**
 * Ends or suspends the owner, so that nothing replaces a Pod. Returns its Pods once each has been seen to end.
 * A kubelet keeps to the grace period of the first delete that it sees, so Curfew's must not come after a controller's.
 */
export async function stopOwner(
  api: Api,
  owners: Owners,
  owner: Owner,
  { graceMs, purpose, abort }: StopOptions,
): Promise<V1Pod[]> {
  // Zero would only drop the object, without waiting for the node.
  const gracePeriodSeconds = Math.max(1, Math.ceil((graceMs ?? 0) / 1000));
  const asked = new Set<string | undefined>();
  const remove = async (pod: V1Pod): Promise<void> => {
    const { uid } = pod.metadata ?? {};
    const body = { gracePeriodSeconds, preconditions: { uid } };
    await api.call(({ core }) => core.deleteNamespacedPod({ ...addressOf(pod), body })).catch(unlessGone);
    asked.add(uid);
  };

  let pods = await owners.podsOf(owner);
  for (const pod of pods) if (!hasEnded(pod)) await hold(api, owner, pod);
  if (purpose === "end")
    await withReplicaSetsHalted(api, owners, pods, () =>
      Promise.all([owners.remove(owner), ...pods.map(remove)]),
    );
  // A Job counts a Pod that anyone else deletes as failed, so here its controller goes first, with the Pod's own period.
  else await owners.changeJob(owner, true);

  const own = purpose === "end" ? [] : pods.map(({ spec }) => spec?.terminationGracePeriodSeconds ?? 0);
  const timeoutMs = Math.max(gracePeriodSeconds, ...own) * 1000 + REPORT_MS;
  const look = async (): Promise<boolean> => {
    pods = await owners.podsOf(owner);
    for (const pod of pods.filter((one) => !asked.has(one.metadata?.uid))) {
      if (!hasEnded(pod)) await hold(api, owner, pod);
      if (purpose === "end") await remove(pod);
    }
    return pods.every(hasEnded);
  };
  if (await pollUntil(look, { timeoutMs, signal: abort })) return pods;
  const left = pods.find((pod) => !hasEnded(pod));
  throw new Unreachable(
    `The node ${left?.spec?.nodeName} has not said that the Pod ${left?.metadata?.name} has ended.`,
    "Check the node.",
  );
}
