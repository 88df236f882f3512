import { and, eq, gt, isNotNull, or } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import { isLive } from "@/lib/agents/phases";
import { runOf } from "@/lib/agents/store";
import { isConversational } from "@/lib/conversations/reach";
import { DEMO_SILENCE_LIMIT_MS } from "@/lib/demo/cast";
import type { Alive, Observation } from "@/lib/drivers/contract";
import type { Runtime } from "@/lib/runtime/runtime";
import { recordConversation, recordExit, recordLeftovers, recordThaw, releaseRun } from "./reconcile";

function reactToLife(runtime: Runtime, agent: AgentRow, observation: Alive): void {
  const { vitals, config, supervisor, harnesses } = runtime;
  const watch = vitals.of(agent);
  watch.seeAlive(observation, {
    harness: harnesses.of(agent),
    isInteractive: isConversational(runtime, agent),
    isFrozen: agent.frozen,
    startedAt: agent.runStartedAt,
    silenceLimitMs: agent.demo ? DEMO_SILENCE_LIMIT_MS : config.limits.silence,
  });
  if (agent.frozen && !observation.held) supervisor.whenFree(agent.id, () => recordThaw(runtime, agent));
  const { signal } = watch;
  const known = agent.conversation;
  if (signal && (signal.conversation.id !== known?.id || (signal.hasMessages && !known.hasMessages))) {
    supervisor.whenFree(agent.id, () => recordConversation(runtime, agent, signal));
  }
}

function react(runtime: Runtime, agent: AgentRow, observation: Observation): void {
  const { vitals, supervisor } = runtime;
  if (observation.state === "unknown") {
    vitals.of(agent).seeUnknown(observation.cause);
  } else if (isLive(agent) && observation.state === "alive") {
    reactToLife(runtime, agent, observation);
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

/** One look at every run that a backend holds. What it finds is acted on in each agent's own turn. */
export async function observeBackend(runtime: Runtime, backend: string): Promise<void> {
  const isWatched = or(isNotNull(agents.handle), gt(agents.survivors, 0));
  const held = await runtime.db
    .select()
    .from(agents)
    .where(and(eq(agents.backend, backend), isWatched));
  const observations =
    held.length > 0 ? await runtime.backends.driver(backend).observe(held.map(runOf)) : null;
  runtime.vitals.trouble.delete(backend);
  if (!observations) return;
  for (const agent of held) {
    const observation = observations.get(agent.runId) ?? {
      state: "unknown",
      cause: "It was left out of the answer.",
    };
    if (observation.state === "unknown") runtime.vitals.trouble.set(backend, observation.cause);
    react(runtime, agent, observation);
  }
  runtime.changes.publish("vitals");
}
