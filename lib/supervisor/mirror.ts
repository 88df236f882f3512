import { diskOf } from "@/lib/lifecycle/runs/disk";
import { findLaunch, hasLaunch, saveLaunch } from "@/lib/lifecycle/runs/launch-file";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { isLive } from "@/lib/model/phases";
import { ownerCall } from "@/lib/runtime/replicas/owner-call";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { keepOnly } from "@/lib/util/collections";
import { Pace } from "./pace";

const PEER_MS = 3000;

/** What this replica last observed of the agents that it handles. */
export const vitalsOf = ownerCall(
  "vitals",
  async ({ runtime }, isWatched: boolean) => {
    const { vitals, replicas, changes } = runtime;
    if (isWatched) changes.noteRemoteWatcher();
    const own = (await presentAgents(runtime)).filter((agent) => replicas.handles(agent));
    return own.map((agent) => ({
      runId: agent.runId,
      reading: vitals.readingOf(agent),
      metered: runtime.meters.find(agent.id)?.reading(Date.now(), agent.frozen),
      work: vitals.work.get(diskOf(runtime, agent).id),
    }));
  },
  PEER_MS,
);

export const launchesOf = ownerCall(
  "launches",
  async ({ runtime }, ids: string[]) => ids.map((id) => findLaunch(runtime.home, id)),
  PEER_MS,
);

/** A launch holds secrets and never reaches the database, so a replica that could take an agent over keeps its own copy. */
async function copyLaunches(runtime: Runtime): Promise<void> {
  const { replicas, home, backends } = runtime;
  const missing = (await presentAgents(runtime))
    .filter(
      ({ id, machine, backend }) =>
        (machine ?? replicas.machine) === replicas.machine && backends.has(backend) && !hasLaunch(home, id),
    )
    .map(({ id }) => id);
  for (const peer of missing.length > 0 ? replicas.peers : []) {
    const launches = await launchesOf.on(peer, systemContext(runtime), missing).catch(() => []);
    missing.forEach((id, index) => {
      const launch = launches[index];
      if (launch) saveLaunch(home, id, launch);
    });
  }
}

/** Copies other replicas' observations of their agents. These change every second, so they are not in the database. */
export function peerMirror(runtime: Runtime): () => Promise<void> {
  const { replicas, vitals, changes, meters } = runtime;
  const pace = new Pace();
  let shown = "";
  return async () => {
    if (!replicas.machine) return;
    await copyLaunches(runtime);
    if (!pace.isDue) return;
    const others = (await presentAgents(runtime)).filter((agent) => !replicas.handles(agent));
    pace.rest(others.length);
    keepOnly(
      meters.mirrored,
      others.map(({ id }) => id),
    );
    if (others.length === 0) return;
    const answers = await Promise.all(
      replicas.peers.map((peer) =>
        vitalsOf.on(peer, systemContext(runtime), changes.hasSubscribers).catch(() => []),
      ),
    );
    const byRun = new Map(answers.flat().map((answer) => [answer.runId, answer]));
    for (const agent of others.filter((one) => !replicas.handles(one))) {
      const { reading, work, metered } = byRun.get(agent.runId) ?? {};
      if (metered) meters.mirrored.set(agent.id, metered);
      else meters.mirrored.delete(agent.id);
      if (work) vitals.work.set(diskOf(runtime, agent).id, work);
      if (reading) vitals.of(agent).mirror(reading);
      else if (isLive(agent) && vitals.readingOf(agent)?.observedAt && !byRun.has(agent.runId))
        vitals.of(agent).recordUnknown("No replica answers for it just now.");
    }
    const now = JSON.stringify(
      others.map((agent) => [
        { ...vitals.readingOf(agent), observedAt: null },
        byRun.get(agent.runId)?.work,
        meters.mirrored.get(agent.id),
      ]),
    );
    if (now !== shown) changes.publish("vitals");
    shown = now;
  };
}
