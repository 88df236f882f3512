// An eviction ends an agent and its disk, with no work check and no copy.

import type { V1Pod, V1Toleration } from "@kubernetes/client-node";
import type { Api } from "./api";
import { hasEnded, patchPod } from "./pods";

/** Read by the Cluster Autoscaler, Karpenter and the descheduler. */
export const DO_NOT_EVICT = {
  "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
  "karpenter.sh/do-not-disrupt": "true",
  "descheduler.alpha.kubernetes.io/prefer-no-eviction": "true",
};

const SILENT_NODE_TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

/** Without these a Pod is deleted once its node has been silent for five minutes. A person's own choice stands. */
export function toleratingSilentNode(chosen: V1Toleration[]): V1Toleration[] {
  const missing = SILENT_NODE_TAINTS.filter((key) => !chosen.some((one) => one.key === key));
  return [...chosen, ...missing.map((key) => ({ key, operator: "Exists", effect: "NoExecute" }))];
}

/** For Pods whose template is not Curfew's. An annotation that a Pod has keeps its value. */
export async function markAgainstEviction(api: Api, pods: V1Pod[]): Promise<void> {
  for (const pod of pods.filter((one) => !hasEnded(one))) {
    const missing = Object.entries(DO_NOT_EVICT).filter(
      ([name]) => pod.metadata?.annotations?.[name] === undefined,
    );
    if (missing.length === 0) continue;
    await patchPod(api, pod, { annotations: Object.fromEntries(missing) });
  }
}
