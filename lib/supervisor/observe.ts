import { isAnyOf } from "@/db/bulk";
import { type AgentRow, agents } from "@/db/schema";
import type { Alive, Observation } from "@/lib/backends/drivers/contract";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { changedCliState, changedConversation, recordCliState } from "@/lib/lifecycle/runs/cli-state";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { clearUnsentText } from "@/lib/lifecycle/runs/unsent-text";
import { nameFrom, replaces } from "@/lib/model/names";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import type { Reading } from "@/lib/runtime/watch";
import { groupBy } from "@/lib/util/collections";
import { fullPassInterval, GLANCE_MS, PASSES_WITH_GLANCES, Pace } from "./pace";
import {
  recordConversation,
  recordExit,
  recordLeftovers,
  recordName,
  recordThaw,
  releaseRun,
} from "./reconcile";

function handleAlive(runtime: Runtime, agent: AgentRow, observation: Alive): void {
  const { vitals, config, supervisor, harnesses } = runtime;
  const watch = vitals.of(agent);
  const harness = harnesses.of(agent);
  const hasSeenCli = watch.recordAlive(observation, {
    harness,
    recognise: (command) => harnesses.recognise(command),
    isInteractive: isConversational(runtime, agent),
    isFrozen: agent.frozen,
    startedAt: agent.runStartedAt,
    silenceLimitMs: (harness.limits ?? config.limits).silence,
  });
  if (agent.frozen && !observation.held) supervisor.whenFree(agent.id, () => recordThaw(runtime, agent));
  if (watch.unsentText) supervisor.whenFree(agent.id, () => clearUnsentText(runtime, agent));
  const { signal } = watch;
  const conversation = changedConversation(runtime, agent);
  const cliState = hasSeenCli && changedCliState(runtime, agent, watch.screen);
  const given = nameFrom({ session: signal?.givenName, terminal: observation.terminalName });
  const newName = given && agent.foundName && replaces(given, agent.foundName) && given;
  if (!conversation && !cliState && !newName) return;
  supervisor.whenFree(agent.id, async () => {
    if (conversation) await recordConversation(runtime, agent, conversation);
    if (cliState) await recordCliState(runtime, agent, cliState);
    if (newName) await recordName(runtime, agent, newName);
  });
}

function handleObservation(runtime: Runtime, agent: AgentRow, observation: Observation): void {
  const { vitals, supervisor } = runtime;
  if (observation.state === "unknown") {
    vitals.of(agent).recordUnknown(observation.cause);
  } else if (isLive(agent) && observation.state === "alive") {
    handleAlive(runtime, agent, observation);
  } else if (!isLive(agent) && agent.handle) {
    supervisor.whenFree(agent.id, () => releaseRun(runtime, agent));
  } else if (observation.state === "gone" && !isLive(agent)) {
    if (observation.leftovers !== agent.survivors)
      supervisor.whenFree(agent.id, () => recordLeftovers(runtime, agent, observation.leftovers));
  } else if (observation.state === "gone" && !(agent.survivors > 0 && observation.leftovers > 0)) {
    // After a failed kill the agent keeps its phase for as long as a survivor lives.
    supervisor.whenFree(agent.id, () => recordExit(runtime, agent, observation));
  }
}

function displayKeyOf({
  activity,
  lastOutput,
  cpuPercent,
  memoryBytes,
  processCount,
  trouble,
  evidence,
  question,
}: Reading): string {
  return [
    activity,
    lastOutput,
    cpuPercent,
    Math.round(memoryBytes / 2 ** 20),
    processCount,
    trouble,
    evidence,
    question?.id,
  ].join();
}

/** Observes the runs on one backend. What it finds is acted on under each agent's mutex. */
export class Observer {
  private readonly pace = new Pace();
  private readonly wanted = new Set<string>();
  private heldCount = 0;
  private glancedAt = new Date();

  constructor(
    private readonly runtime: Runtime,
    private readonly backend: string,
  ) {}

  /** Includes this run in the next pass, even if the others are not due. */
  want(runId: string): void {
    this.wanted.add(runId);
  }

  /** Includes every run in the next pass. */
  wantAll(): void {
    this.pace.hurry();
  }

  async pass(): Promise<void> {
    const { runtime, backend } = this;
    const { vitals } = runtime;
    const { all, isFull } = await this.choose();
    // With replicas, the leader also answers for machines that have none.
    const answers = await Promise.all(
      [...groupBy(all, ({ machine }) => machine).values()].map((some) =>
        driverOf(runtime, some[0] as AgentRow).observe(some.map(runOf)),
      ),
    );
    const observations = new Map(answers.flatMap((answer) => [...answer]));
    if (isFull) vitals.trouble.delete(backend);
    if (all.length === 0) return;
    let hasNews = false;
    for (const agent of all) {
      const observation = observations.get(agent.runId) ?? {
        state: "unknown",
        cause: "It was left out of the answer.",
      };

      const before = displayKeyOf(vitals.of(agent).reading);
      handleObservation(runtime, agent, observation);
      hasNews ||= before !== displayKeyOf(vitals.of(agent).reading);
    }
    // One agent that cannot be seen does not make its backend a failing one.
    const [first] = observations.values();
    const isBlind = [...observations.values()].every(({ state }) => state === "unknown");
    if (isFull && isBlind && first?.state === "unknown") vitals.trouble.set(backend, first.cause);
    if (hasNews) runtime.changes.publish("vitals");
  }

  private usesGlances(count: number): boolean {
    return (
      fullPassInterval(count) > GLANCE_MS && Boolean(this.runtime.backends.get(this.backend)?.printedSince)
    );
  }

  private async glance(held: AgentRow[]): Promise<string[]> {
    const { backends, vitals } = this.runtime;
    const since = this.glancedAt;
    this.glancedAt = new Date();
    const isSettled = (agent: AgentRow): boolean =>
      agent.frozen || ["idle", "waiting"].includes(vitals.readingOf(agent)?.activity ?? "");
    const printed = await backends.driver(this.backend).printedSince?.(held.map(runOf), since);
    return [...(printed ?? []), ...held.filter((agent) => !isSettled(agent)).map(({ runId }) => runId)];
  }

  private async choose(): Promise<{ all: AgentRow[]; isFull: boolean }> {
    const { runtime, backend, pace } = this;
    const wanted = [...this.wanted];
    this.wanted.clear();
    const isHeld = (agent: AgentRow): boolean =>
      agent.backend === backend &&
      runtime.replicas.handles(agent) &&
      (agent.handle !== null || agent.survivors > 0);
    if (pace.isDue) {
      const all = (await presentAgents(runtime)).filter(isHeld);
      pace.rest(all.length, this.usesGlances(all.length) ? PASSES_WITH_GLANCES : 1);
      this.heldCount = all.length;
      this.glancedAt = new Date();
      return { all, isFull: true };
    }
    if (this.usesGlances(this.heldCount) && Math.abs(Date.now() - Number(this.glancedAt)) >= GLANCE_MS) {
      const held = (await presentAgents(runtime)).filter(isHeld);
      const stirring = new Set([...wanted, ...(await this.glance(held))]);
      return { all: held.filter(({ runId }) => stirring.has(runId)), isFull: false };
    }
    const some =
      wanted.length > 0 ? await runtime.db.select().from(agents).where(isAnyOf(agents.runId, wanted)) : [];
    return { all: some.filter(isHeld), isFull: false };
  }
}
