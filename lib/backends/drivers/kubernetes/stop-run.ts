import type { Inspection, ProcessSummary, Run, StopOptions, StopResult } from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { Unreachable } from "../unreachable";
import type { Api } from "./api";
import { vanished } from "./judge";
import type { Owner, Owners } from "./owners";
import { exitOf, hasEnded } from "./pods";
import { stopOwner } from "./stop";
import type { ClusterView } from "./view";

/** The exit code after SIGKILL. */
const KILLED = 137;

interface Cluster {
  api: Api;
  owners: Owners;
  view: ClusterView;
  inspect(): Promise<Inspection>;
}

/** Stops the run's owner, and gathers the evidence. Throws `Unreachable` if a Pod went without being seen to end. */
export async function stopRun(
  { api, owners, view, inspect }: Cluster,
  run: Run,
  owner: Owner | null,
  options: StopOptions,
): Promise<StopResult> {
  const { graceMs, beforeSignal } = options;
  const result = { survivors: [], spared: [], warnings: [], containment: "pod" as const };
  if (!owner) return { ...result, exit: UNKNOWN_EXIT };
  const before = await owners.podsOf(owner);
  const existed = before.length > 0 || (await owners.read(owner)) !== null;
  const { processes } = await inspect();
  const signalled = (signal: string): ProcessSummary[] =>
    processes.map(({ pid, name, start, memoryBytes }) => ({ pid, name, start, memoryBytes, signal }));
  if (processes.length > 0) await beforeSignal(signalled("SIGTERM"));
  const pods = await stopOwner(api, owners, owner, options);

  // The watch may be a moment behind on a Pod that was deleted before it got the finalizer.
  const missing = before.filter(({ metadata }) => !pods.some((pod) => pod.metadata?.uid === metadata?.uid));
  const removed = await view.removedPodsOf(owner);
  const lastSeen = [
    ...removed,
    ...missing.filter(({ metadata }) => !removed.some((pod) => pod.metadata?.uid === metadata?.uid)),
  ];
  const unproven = lastSeen.filter((pod) => !hasEnded(pod));
  if (run.handle && (unproven.length > 0 || (!existed && removed.length === 0)))
    throw new Unreachable(vanished(unproven), "Check its node.");
  const exit = exitOf(pods.at(-1) ?? removed.at(-1));
  if (processes.length > 0 && (exit.code === KILLED || (graceMs === null && exit.code === null)))
    await beforeSignal(signalled("SIGKILL"));
  const containers = before
    .filter((pod) => !hasEnded(pod))
    .flatMap(({ metadata, status }) =>
      (status?.containerStatuses ?? []).map(({ name, containerID = "" }) => ({
        id: containerID.replace(/^.*\/\//, ""),
        name: `${metadata?.name}/${name}`,
      })),
    );
  return { ...result, exit, ...(containers.length > 0 && { containers }) };
}
