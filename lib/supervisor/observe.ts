import { and, eq, isNotNull } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import { isLive } from "@/lib/agents/phases";
import { runOf } from "@/lib/agents/store";
import { DEMO_SILENCE_LIMIT_MS } from "@/lib/demo/cast";
import type { Observation } from "@/lib/drivers/contract";
import type { Runtime } from "@/lib/runtime/runtime";
import { recordExit, recordThaw, releaseRun } from "./reconcile";

function react(runtime: Runtime, agent: AgentRow, observation: Observation): void {
  const { vitals, config, supervisor } = runtime;
  if (observation.state === "unknown") {
    vitals.recordUnknown(agent, observation.cause);
  } else if (!isLive(agent)) {
    supervisor.whenFree(agent.id, () => releaseRun(runtime, agent));
  } else if (observation.state === "gone") {
    // After a failed kill the agent stays on the fleet for as long as a survivor does.
    if (agent.survivors > 0 && observation.leftovers > 0) return;
    supervisor.whenFree(agent.id, () => recordExit(runtime, agent, observation));
  } else {
    vitals.recordAlive(agent, observation, agent.demo ? DEMO_SILENCE_LIMIT_MS : config.limits.silence);
    if (agent.frozen && !observation.held) supervisor.whenFree(agent.id, () => recordThaw(runtime, agent));
  }
}

/** One look at every run that a backend holds. What it finds is acted on in each agent's own turn. */
export async function observeBackend(runtime: Runtime, backend: string): Promise<void> {
  const held = await runtime.db
    .select()
    .from(agents)
    .where(and(eq(agents.backend, backend), isNotNull(agents.handle)));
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
