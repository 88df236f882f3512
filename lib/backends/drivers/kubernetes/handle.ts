import type { Handle, Run } from "../contract";
import type { Owner } from "./owners";

export interface KubernetesHandle extends Handle, Owner {
  version: 1;
  /** Its directory is on a volume that outlives the Pod. */
  keepsDirectory: boolean;
}

export const handleOf = (run: Run): KubernetesHandle | null => run.handle as KubernetesHandle | null;
