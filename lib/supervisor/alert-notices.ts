import type { AgentRow } from "@/db/schema";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { isLive } from "@/lib/model/phases";
import type { RaisedAlert } from "@/lib/runtime/meters/alerts";
import { type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { lastAnnounced } from "@/lib/store/budgets";
import { appendEvent } from "@/lib/store/log/append";
import { keepOnly } from "@/lib/util/collections";

/** Trouble with the API comes and goes with each retry. Within this time it is the same trouble. */
const SAME_TROUBLE_MS = 600_000;

async function announce(runtime: Runtime, agent: AgentRow, alert: RaisedAlert, key: string): Promise<void> {
  const { kind, summary, since, until } = alert;
  const last = await lastAnnounced(runtime.db, { type: "alert.raised", agentId: agent.id, key });
  if (last && last.getTime() >= Date.parse(since) - (kind === "looping" ? 0 : SAME_TROUBLE_MS)) return;
  await write(runtime, (tx) =>
    appendEvent(tx, SUPERVISOR, { type: "alert.raised", agent, summary, data: { key, kind, since, until } }),
  );
}

/** Logs, and so notifies, each alert from a transcript once. `budgets.ts` does so for `over-budget`. */
export function alertAnnouncer(runtime: Runtime): () => Promise<void> {
  const seen = new Map<string, "once" | "announced">();
  return async () => {
    const raised = (await presentAgents(runtime))
      .filter((agent) => isLive(agent) && runtime.replicas.handles(agent))
      .flatMap((agent) =>
        (runtime.meters.find(agent.id)?.finder.alerts(Date.now(), agent.frozen) ?? []).map((alert) => ({
          agent,
          alert,
          key: `${agent.runId} ${alert.kind}`,
        })),
      );
    keepOnly(
      seen,
      raised.map(({ key }) => key),
    );
    for (const { agent, alert, key } of raised) {
      // It takes two looks: catching up on a transcript passes through alerts that are long over.
      if (seen.get(key) === "once") await announce(runtime, agent, alert, key);
      seen.set(key, seen.has(key) ? "announced" : "once");
    }
  };
}
