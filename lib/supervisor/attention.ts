import { desc, eq } from "drizzle-orm";
import { type AgentRow, agents, events } from "@/db/schema";
import { type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { msSince } from "@/lib/util/clock";
import { keepOnly } from "@/lib/util/collections";

/** An agent seen waiting this soon after the server starts may have been waiting before that. */
const RESTART_WINDOW_MS = 5000;

/** Logs one event per wait when an agent has waited on a person for longer than `limits.attention`. */
export function attentionWatcher(runtime: Runtime): () => Promise<void> {
  const startedAt = Date.now();
  /** By run id: when the wait that was announced began. */
  const announced = new Map<string, string>();

  async function wasAnnouncedBeforeStart(agent: AgentRow, since: string): Promise<boolean> {
    if (Date.parse(since) > startedAt + RESTART_WINDOW_MS) return false;
    const [last] = await runtime.db
      .select({ type: events.type })
      .from(events)
      .where(eq(events.agentId, agent.id))
      .orderBy(desc(events.seq))
      .limit(1);
    return last?.type === "attention.requested";
  }

  return async () => {
    const waiting = runtime.vitals.waitingRuns();
    keepOnly(announced, waiting.keys());
    for (const [runId, { activitySince: since, evidence }] of waiting) {
      if (
        announced.get(runId) === since ||
        msSince(runtime.clock, new Date(since)) < runtime.config.limits.attention
      )
        continue;
      const [agent] = await runtime.db.select().from(agents).where(eq(agents.runId, runId));
      if (
        agent?.phase === "running" &&
        runtime.replicas.handles(agent) &&
        !(await wasAnnouncedBeforeStart(agent, since))
      )
        await write(runtime, (tx) =>
          appendEvent(tx, SUPERVISOR, {
            type: "attention.requested",
            agent,
            summary: `It is waiting for a person. ${evidence}`,
          }),
        );
      announced.set(runId, since);
    }
  };
}
