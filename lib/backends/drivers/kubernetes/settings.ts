import { z } from "zod";
import { agentUrlSetting } from "../driver-type";

const fields = z.record(z.string(), z.unknown()).default({});

export const settings = z.strictObject({
  /** Curfew touches no other, and spawns in the first. */
  namespaces: z
    .array(
      z.string().regex(/^[a-z0-9-]+$/, "must be a namespace's name"),
      "must list the namespaces that Curfew may use",
    )
    .min(1, "must name at least one"),
  kubeconfig: z.string().optional(),
  context: z.string().optional(),
  image: z.string().optional(),
  /** Added to the Pod's spec and to its container's, for volumes, resources and the like. */
  pod: fields,
  container: fields,
  /** Leaves out the marks that ask autoscalers not to evict an agent. */
  allowEviction: z.boolean().default(false),
  url: agentUrlSetting,
});

export type KubernetesSettings = z.output<typeof settings>;
