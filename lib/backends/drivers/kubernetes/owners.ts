import type { V1Job, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import { type Api, type Clients, unlessGone } from "./api";

/** The object that would replace an agent's Pod, or the Pod itself if nothing would. */
export interface Owner {
  namespace: string;
  kind: string;
  name: string;
  uid: string;
}

/** Written on a Pod before its owner is deleted, because the chain to a Deployment goes with that. */
export const OWNER_ANNOTATION = "curfew.dev/owner";

type Address = Pick<Owner, "namespace" | "name">;

interface Kind {
  read(clients: Clients, address: Address): Promise<{ metadata?: V1ObjectMeta }>;
  remove(clients: Clients, request: Address & { body: object }): Promise<unknown>;
}

const KINDS: Record<string, Kind> = {
  Pod: { read: ({ core }, at) => core.readNamespacedPod(at), remove: async () => {} },
  Job: {
    read: ({ batch }, at) => batch.readNamespacedJob(at),
    remove: ({ batch }, at) => batch.deleteNamespacedJob(at),
  },
  ReplicaSet: {
    read: ({ apps }, at) => apps.readNamespacedReplicaSet(at),
    remove: ({ apps }, at) => apps.deleteNamespacedReplicaSet(at),
  },
  Deployment: {
    read: ({ apps }, at) => apps.readNamespacedDeployment(at),
    remove: ({ apps }, at) => apps.deleteNamespacedDeployment(at),
  },
  StatefulSet: {
    read: ({ apps }, at) => apps.readNamespacedStatefulSet(at),
    remove: ({ apps }, at) => apps.deleteNamespacedStatefulSet(at),
  },
};

const MAX_CHAINS_KEPT = 5000;

export const canEnd = ({ kind }: Owner): boolean => Object.hasOwn(KINDS, kind);
export const originOf = ({ namespace, kind, name, uid }: Owner): string =>
  [namespace, kind, name, uid].join("/");

export function parseOrigin(origin: string): Owner {
  const [namespace = "", kind = "", name = "", uid = ""] = origin.split("/");
  return { namespace, kind, name, uid };
}

export function asOwner(kind: string, { metadata }: { metadata?: V1ObjectMeta }): Owner {
  return { namespace: metadata?.namespace ?? "", kind, name: metadata?.name ?? "", uid: metadata?.uid ?? "" };
}

export function controllerOf({ metadata }: { metadata?: V1ObjectMeta }): Owner | null {
  const found = metadata?.ownerReferences?.find(({ controller }) => controller);
  return found
    ? { namespace: metadata?.namespace ?? "", kind: found.kind, name: found.name, uid: found.uid }
    : null;
}

/** Suspended or finished, so it makes no more Pods. */
export function isJobOver({ spec, status }: V1Job): boolean {
  return Boolean(
    spec?.suspend ||
      status?.conditions?.some(({ type, status }) => /^(Complete|Failed)$/.test(type) && status === "True"),
  );
}

/** Everything here is by uid, so that a namesake is never taken for the owner. */
export class Owners {
  /** The top owner of each ReplicaSet, by the ReplicaSet's uid. */
  private readonly chains = new Map<string, Owner>();

  constructor(private readonly api: Api) {}

  async of(pod: V1Pod): Promise<Owner> {
    const controller = controllerOf(pod);
    if (controller?.kind !== "ReplicaSet") return controller ?? asOwner("Pod", pod);
    const known = this.chains.get(controller.uid);
    if (known) return known;
    // Without the right to read it, it is an owner that Curfew cannot end either.
    const replicaSet = await this.read(controller).catch((error) =>
      error.status === 403 ? null : Promise.reject(error),
    );
    const noted = pod.metadata?.annotations?.[OWNER_ANNOTATION];
    const owner = replicaSet
      ? (controllerOf(replicaSet) ?? controller)
      : noted
        ? parseOrigin(noted)
        : controller;
    if (this.chains.size > MAX_CHAINS_KEPT) this.chains.clear();
    this.chains.set(controller.uid, owner);
    return owner;
  }

  async read<Found extends { metadata?: V1ObjectMeta } = V1Job>({
    kind,
    namespace,
    name,
    uid,
  }: Owner): Promise<Found | null> {
    const found = await this.api
      .call(async (clients) => KINDS[kind]?.read(clients, { namespace, name }))
      .catch(unlessGone);
    return found?.metadata?.uid === uid ? (found as Found) : null;
  }

  /** Read from the API server, not from the watch. */
  async podsOf(owner: Owner): Promise<V1Pod[]> {
    const { namespace, kind, name, uid } = owner;
    const narrowed = kind === "Pod" ? { fieldSelector: `metadata.name=${name}` } : {};
    const { items } = await this.api.call(({ core }) => core.listNamespacedPod({ namespace, ...narrowed }));
    const own: V1Pod[] = [];
    for (const pod of items) if ((await this.of(pod)).uid === uid) own.push(pod);
    return own;
  }

  async remove({ kind, namespace, name, uid }: Owner): Promise<void> {
    const body = { preconditions: { uid }, propagationPolicy: "Background" };
    await this.api
      .call(async (clients) => KINDS[kind]?.remove(clients, { namespace, name, body }))
      .catch(unlessGone);
  }

  async changeJob(
    { namespace, name, uid }: Owner,
    suspend: boolean,
    annotations: object = {},
  ): Promise<void> {
    const body = { metadata: { uid, annotations }, spec: { suspend } };
    await this.api
      .call(({ batch, merging }) => batch.patchNamespacedJob({ namespace, name, body }, merging))
      .catch(unlessGone);
  }
}
