import type { V1Pod } from "@kubernetes/client-node";
import { listSome } from "@/lib/util/format";
import type { Alive, Observation } from "../contract";
import { isJobOver, type Owner, type Owners } from "./owners";
import { exitOf, hasEnded, isCutOff, isRunning, whyStuck } from "./pods";
import type { ClusterView, Snapshot } from "./view";

interface Sources {
  view: ClusterView;
  owners: Owners;
  screen(): Promise<string | null>;
}

export function vanished(pods: V1Pod[]): string {
  const what =
    pods.length > 0
      ? `The Pod ${listSome(pods.map(({ metadata }) => metadata?.name ?? ""))} was`
      : "Its objects were";
  return `${what} deleted before a kubelet said that its containers had ended, so they may still run.`;
}

/** A deleted object proves nothing. An agent is `gone` only once a kubelet reports that its containers have ended. */
export async function judgeOwner(
  owner: Owner,
  { jobs, pods }: Snapshot,
  { view, owners, screen }: Sources,
): Promise<Observation> {
  const own = (pods.get(owner.uid) ?? []).map(({ pod }) => pod);
  const [live] = own.filter((pod) => !hasEnded(pod));
  const alive = {
    state: "alive",
    cpuMs: 0,
    memoryBytes: 0,
    processCount: 0,
    localProcesses: [],
    held: false,
  } as Omit<Alive, "screen">;
  if (live && isCutOff(live))
    return { state: "unknown", cause: `Its node ${live.spec?.nodeName} is not answering.` };
  if (live && isRunning(live)) return { ...alive, processCount: 1, screen: await screen() };
  const stuck = live && whyStuck(live);
  const pending = {
    ...alive,
    screen: null,
    reported: {
      activity: stuck ? "waiting" : "unknown",
      evidence: stuck || "It is waiting for its Pod to start.",
    },
  } as const;
  if (live) return pending;

  const removed = await view.removedPodsOf(owner);
  const unproven = removed.filter((pod) => !hasEnded(pod));
  if (unproven.length > 0) return { state: "unknown", cause: vanished(unproven) };
  // The watch may not have caught up with a Job that was just made or resumed.
  const cached = jobs.find(({ metadata }) => metadata?.uid === owner.uid);
  const found = cached && !isJobOver(cached) ? cached : await owners.read(owner);
  if (found && (owner.kind === "Job" ? !isJobOver(found) : owner.kind !== "Pod" || own.length === 0))
    return pending;
  if (!found && own.length + removed.length === 0) return { state: "unknown", cause: vanished([]) };
  return { state: "gone", exit: exitOf(own.at(-1) ?? removed.at(-1)), leftovers: 0 };
}
