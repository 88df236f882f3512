// Everything that a server does again and again, besides observing each backend and dispatching work.

import { isSweepDue, sweepRequests } from "@/lib/lifecycle/requests/sweep";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { diskWatcher } from "@/lib/runtime/disk";
import { idleUntilWrite } from "@/lib/runtime/revisions";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { pendingRequests } from "@/lib/store/requests";
import { refreshRoster, takeInJournal } from "@/lib/use-cases/offline/take-in";
import { enforcePolicies } from "@/lib/use-cases/policies/enforce";
import { alertAnnouncer } from "./alert-notices";
import { attentionWatcher } from "./attention";
import { autoAdopter } from "./auto-adoption";
import { budgetKeeper } from "./budgets/enforce";
import { adoptableWatcher, workWatcher } from "./dashboard-checks";
import { observeDormantAgents } from "./dormant";
import { keepJustCutOff } from "./interruption";
import { eventPrinter } from "./log-follower";
import { maintain } from "./maintenance";
import { transcriptReader } from "./metering/metering";
import { peerMirror } from "./mirror";
import { keepSchedules } from "./schedules";
import { timedOperationStarter } from "./timed-operations";

type Pass = () => Promise<void>;

export interface Loop {
  /** For the server's log, when a pass fails. */
  name: string;
  everyMs: number;
  /** Makes the pass, which may keep what it saw the last time. `stopping` fires when the server stops. */
  create(runtime: Runtime, stopping: AbortSignal): Pass;
  runsAtStart?: boolean;
  /** It runs once more after the others have stopped, in the order of this list. */
  runsAtStop?: boolean;
}

function afterEachWrite(runtime: Runtime, pass: () => Promise<unknown>): Pass {
  return idleUntilWrite(runtime, () => pass().then(() => false));
}

async function forgetEndedRuns(runtime: Runtime): Promise<void> {
  const watched = (await presentAgents(runtime)).filter(
    ({ handle, pendingLaunch, survivors }) => handle || pendingLaunch || survivors,
  );
  runtime.vitals.keepOnly(watched.map(({ runId }) => runId));
}

/** True while any request is pending. */
async function sweepRequestsIfDue(runtime: Runtime): Promise<boolean> {
  if (await isSweepDue(runtime.db, runtime.clock.now()))
    await write(runtime, (tx) => sweepRequests(tx, runtime.clock.now()));
  return (await pendingRequests(runtime.db)).length > 0;
}

function logCountedAttempts(runtime: Runtime, all: boolean): Promise<void> {
  return runtime.futileAttempts.flush(
    (origin, event) => write(runtime, (tx) => appendEvent(tx, origin, event)),
    { all },
  );
}

export const LOOPS: Loop[] = [
  { name: "mirror other replicas", everyMs: 1000, create: peerMirror },
  { name: "check work for dashboards", everyMs: 1000, create: workWatcher },
  { name: "find what can be adopted", everyMs: 2000, create: adoptableWatcher },
  { name: "let agents join", everyMs: 1000, create: autoAdopter },
  { name: "observe dormant agents", everyMs: 2000, create: (runtime) => () => observeDormantAgents(runtime) },
  { name: "read transcripts", everyMs: 500, create: transcriptReader, runsAtStart: true, runsAtStop: true },
  { name: "take in the offline journal", everyMs: 500, create: (runtime) => () => takeInJournal(runtime) },
  {
    name: "copy the fleet for offline use",
    everyMs: 500,
    create: (runtime) => afterEachWrite(runtime, () => refreshRoster(runtime)),
    runsAtStart: true,
    runsAtStop: true,
  },
  { name: "keep to budgets", everyMs: 200, create: budgetKeeper },
  { name: "announce alerts", everyMs: 1000, create: alertAnnouncer },
  { name: "ask for attention", everyMs: 1000, create: attentionWatcher },
  {
    name: "remind of and expire requests",
    everyMs: 1000,
    create: (runtime) => idleUntilWrite(runtime, () => sweepRequestsIfDue(runtime)),
  },
  { name: "start what was set for later", everyMs: 500, create: timedOperationStarter },
  { name: "keep to schedules", everyMs: 500, create: (runtime) => () => keepSchedules(runtime) },
  { name: "enforce policies", everyMs: 3000, create: (runtime) => () => enforcePolicies(runtime) },
  { name: "forget ended runs", everyMs: 30_000, create: (runtime) => () => forgetEndedRuns(runtime) },
  { name: "delete what has expired", everyMs: 300_000, create: (runtime) => () => maintain(runtime) },
  { name: "refill the disk reserve", everyMs: 2000, create: diskWatcher, runsAtStart: true },
  {
    name: "summarise the log for searches",
    everyMs: 1000,
    create: (runtime, stopping) => afterEachWrite(runtime, () => runtime.logSearch.catchUp(stopping)),
  },
  {
    name: "keep the agents that a shutdown cut off",
    everyMs: 3_600_000,
    create: (runtime, stopping) => async () => (stopping.aborted ? keepJustCutOff(runtime) : undefined),
    runsAtStop: true,
  },
  {
    name: "log refused attempts",
    everyMs: 1000,
    create: (runtime, stopping) => () => logCountedAttempts(runtime, stopping.aborted),
    runsAtStop: true,
  },
  {
    name: "sign checkpoints",
    everyMs: 1000,
    create: (runtime) => afterEachWrite(runtime, () => runtime.checkpoints.catchUp()),
    runsAtStop: true,
  },
  { name: "print events", everyMs: 500, create: eventPrinter, runsAtStop: true },
];
