import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import type { Driver, Purpose } from "@/lib/backends/drivers/contract";
import { inspector } from "@/lib/backends/processes/inspector";
import { describeSharedTurn, endSharedTurn } from "@/lib/lifecycle/runs/shared-turn";
import { type Intent, openJournal, type Progress } from "@/lib/store/journal";
import { runInRecord } from "@/lib/store/run-records";
import { keyBy } from "@/lib/util/collections";
import { CurfewError, explain } from "@/lib/util/errors";
import { nameProcesses, processCount } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";
import { osUserName } from "@/lib/util/os-user";
import { bestEffort } from "@/lib/util/wait";
import { enclosingAgent, type OfflineAgent, type OfflineFleet } from "./fleet";

export type Target = OfflineAgent & { driver: Driver };
type Outcome = Omit<Progress, "agentId"> & Required<Pick<Progress, "status" | "summary">>;
type Note = (line: Omit<Progress, "agentId">) => void;

type OfflineResult = Outcome & { agentId: string; agentName: string };

const KEEP_PLACE_MS = 3000;

function intentOf(verb: Intent["verb"], targets: Target[], reason: string | null): Intent {
  return {
    id: newId("batch"),
    at: new Date().toISOString(),
    verb,
    user: osUserName(),
    reason,
    writer: { pid: process.pid, start: inspector().read(process.pid)?.start ?? "" },
    targets: targets.map(({ id, runId, name }) => ({ id, runId, name })),
  };
}

/** An attempt to act goes on record. */
export async function refuseAgents(fleet: OfflineFleet, verb: Intent["verb"] | null): Promise<void> {
  const agent = await enclosingAgent(fleet);
  if (!agent) return;
  if (verb) openJournal(fleet.home, { ...intentOf(verb, [], null), refusedAgentId: agent.id })(null);
  throw new CurfewError(
    "PERMISSION_DENIED",
    `An agent may not use --offline, and this runs inside ${agent.name}.`,
    "Ask a person to run it in a terminal of their own.",
  );
}

/** Only the server can copy work out first. */
export function wouldLoseDisk(agent: Target, purpose: Purpose): boolean {
  const loss = agent.driver.hosting?.lossOf(runInRecord(agent), purpose);
  return Boolean(loss?.takesWork);
}

async function stop(agent: Target, purpose: Purpose, graceMs: number | null, note: Note): Promise<Outcome> {
  let processes: Progress["processes"] = [];
  const { survivors, spared } = await agent.driver.stop(runInRecord(agent), {
    graceMs,
    purpose,
    abort: new AbortController().signal,
    beforeSignal: async (signalled) => {
      processes = [...keyBy([...processes, ...signalled], ({ pid }) => pid).values()];
      note({ by: "stop", processes });
    },
  });
  const ended = processes.filter(({ pid }) => !survivors.some((survivor) => survivor.pid === pid));
  const result = { by: "stop" as const, processes: ended, survivors, spared };
  if (survivors.length > 0)
    return {
      ...result,
      status: "failed",
      summary: `${processCount(survivors.length)} survived: ${nameProcesses(survivors)}.`,
    };
  return {
    ...result,
    status: "succeeded",
    summary: `Ended ${processCount(ended.length)}. Nothing is left running.`,
  };
}

async function pause({ config }: OfflineFleet, agent: Target, note: Note): Promise<Outcome> {
  const [{ driver }, run] = [agent, runInRecord(agent)];
  const obstacle = whyUnfreezable(driver, run);
  const runsOn = (cause: string): Outcome => ({
    by: "gate",
    processes: [],
    status: "failed",
    summary: `It is still running. ${cause}`,
  });
  if (!obstacle && driver.freezer) {
    const { held, escaped, spared } = await driver.freezer.freeze(run);
    if (escaped.length > 0) return runsOn(`A freeze did not hold: ${nameProcesses(escaped)} ran on.`);
    if (held.length === 0)
      return { by: "gate", processes: [], status: "succeeded", summary: "It had just ended." };
    const processes = held.map((one) => ({ ...one, signal: "SIGSTOP" }));
    return {
      by: "freeze",
      processes,
      spared,
      status: "succeeded",
      summary: `Froze ${processCount(held.length)}.`,
    };
  }
  if (agent.wakeObstacle || wouldLoseDisk(agent, "suspend"))
    return runsOn(`${obstacle} Stopping it could not be undone, so only a kill does that.`);
  if (agent.adopted && !agent.tool && driver.terminal?.keepPlace)
    await bestEffort(driver.terminal.keepPlace(run), KEEP_PLACE_MS);
  const stopped = await stop(agent, "suspend", config.limits.grace, note);
  return { ...stopped, summary: `A freeze would not hold, so it was stopped. ${stopped.summary}` };
}

async function unpause(agent: Target): Promise<Outcome> {
  const [{ driver }, run] = [agent, runInRecord(agent)];
  if (agent.seen?.state !== "alive")
    return {
      by: "gate",
      processes: [],
      status: "succeeded",
      summary: "It is not running. The server starts it when it is back.",
    };
  const processes = (await driver.freezer?.thaw(run)) ?? [];
  const seen = (await driver.observe([run])).get(agent.runId);
  return seen?.state === "alive" && !seen.held
    ? { by: "thaw", processes, status: "succeeded", summary: "It carries on where it was." }
    : { by: "gate", processes: [], status: "failed", summary: "It was not seen to run again." };
}

async function act(fleet: OfflineFleet, verb: Intent["verb"], agent: Target, note: Note): Promise<Outcome> {
  if (verb === "unpause") return unpause(agent);
  const { driver, seen } = agent;
  const harness = fleet.harnesses.of(agent);
  const turn =
    seen?.state === "alive" ? await endSharedTurn(harness, driver, runInRecord(agent), seen) : "none";
  const warning = describeSharedTurn(harness, turn);
  if (verb === "pause" && turn === "runs-on")
    return { by: "gate", processes: [], status: "failed", summary: `It was not frozen. ${warning}` };
  const outcome = await (verb === "pause" ? pause(fleet, agent, note) : stop(agent, "end", null, note));
  if (!warning) return outcome;
  return {
    ...outcome,
    summary: `${outcome.summary.replace("Nothing is", "Nothing of its own is")} ${warning}`,
  };
}

/** The journal comes first. One agent's failure holds up no other. */
export async function actOffline(
  fleet: OfflineFleet,
  verb: Intent["verb"],
  targets: Target[],
  reason: string | null,
): Promise<OfflineResult[]> {
  const append = openJournal(fleet.home, intentOf(verb, targets, reason));
  const results = await Promise.all(
    targets.map(async (agent): Promise<OfflineResult> => {
      const note: Note = (line) => append({ ...line, agentId: agent.id });
      const outcome = await act(fleet, verb, agent, note).catch(
        (error): Outcome => ({
          by: "gate",
          processes: [],
          status: "failed",
          summary: explain(error).slice(0, 2000),
        }),
      );
      note(outcome);
      return { ...outcome, agentId: agent.id, agentName: agent.name };
    }),
  );
  append(null);
  return results;
}
