import type { V1Container, V1Pod } from "@kubernetes/client-node";
import type { ExitStatus } from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { type Api, unlessGone } from "./api";

// What can be told from a Pod's object.

/** The kubelet has said that no container runs, or no kubelet was ever given it. A phase alone can be set by others. */
export function hasEnded({ metadata, spec, status }: V1Pod): boolean {
  if (!spec?.nodeName) return Boolean(metadata?.deletionTimestamp) || status?.phase === "Failed";
  const containers = [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
  return (
    (status?.phase === "Succeeded" || status?.phase === "Failed") &&
    !containers.some(({ state }) => state?.running)
  );
}

/** When a node goes quiet, the control plane marks its Pods not ready and leaves their container statuses as they were. */
export function isCutOff({ status }: V1Pod): boolean {
  const isTrue = (type: string): boolean =>
    Boolean(status?.conditions?.some((one) => one.type === type && one.status === "True"));
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  return (
    status?.reason === "NodeLost" ||
    (isTrue("ContainersReady") && !isTrue("Ready") && ready?.reason !== "ReadinessGatesNotReady")
  );
}

export function containerOf({ metadata, spec }: Pick<V1Pod, "metadata" | "spec">): V1Container {
  const chosen = metadata?.annotations?.["kubectl.kubernetes.io/default-container"];
  return spec?.containers.find(({ name }) => name === chosen) ?? spec?.containers[0] ?? { name: "" };
}

export function isRunning(pod: V1Pod): boolean {
  return Boolean(
    pod.status?.containerStatuses?.some(
      ({ name, state }) => name === containerOf(pod).name && state?.running,
    ),
  );
}

export function exitOf(pod: V1Pod | undefined): ExitStatus {
  const state = pod?.status?.containerStatuses?.find(({ name }) => name === containerOf(pod).name)?.state;
  return state?.terminated ? { code: state.terminated.exitCode, signal: null } : UNKNOWN_EXIT;
}

/** Why its container has not started, unless it only needs more time. */
export function whyStuck({ status }: V1Pod): string | null {
  const waiting = status?.containerStatuses
    ?.map(({ state }) => state?.waiting)
    .find((one) => /Err|Invalid|BackOff/.test(one?.reason ?? ""));
  return waiting ? `${waiting.reason}: ${waiting.message}` : null;
}

/** The directory is on a volume that is not the Pod's own. */
export function outlivesPod(pod: V1Pod, directory: string): boolean {
  const [mount] = (containerOf(pod).volumeMounts ?? [])
    .filter(({ mountPath }) => `${directory}/`.startsWith(`${mountPath.replace(/\/$/, "")}/`))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  const volume = pod.spec?.volumes?.find(({ name }) => name === mount?.name);
  return Boolean(volume?.persistentVolumeClaim ?? volume?.hostPath ?? volume?.nfs);
}

export const addressOf = ({ metadata }: V1Pod): { name: string; namespace: string } => ({
  name: metadata?.name ?? "",
  namespace: metadata?.namespace ?? "",
});

export async function patchPod(api: Api, pod: V1Pod, metadata: object): Promise<void> {
  const body = { metadata: { uid: pod.metadata?.uid, ...metadata } };
  await api
    .call(({ core, merging }) => core.patchNamespacedPod({ ...addressOf(pod), body }, merging))
    .catch(unlessGone);
}
