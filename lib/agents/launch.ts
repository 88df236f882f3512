import type { AgentRow } from "@/db/schema";
import type { PendingLaunch } from "@/db/types";
import { issueToken } from "@/lib/auth/tokens";
import type { Handle, Launch } from "@/lib/drivers/contract";
import { explain } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { type Runtime, write } from "@/lib/runtime/runtime";
import { loadLaunch } from "./launch-file";
import { driverOf, endRun, getAgent, runOf, updateAgent } from "./store";

function withCurfewVariables(runtime: Runtime, agent: AgentRow, launch: Launch, token: string): Launch {
  const env = {
    ...launch.env,
    PATH: `${runtime.home.bin}:${launch.env.PATH ?? "/usr/local/bin:/usr/bin:/bin"}`,
    CURFEW_URL: runtime.localUrl,
    CURFEW_TOKEN: token,
    CURFEW_AGENT_ID: agent.id,
  };
  return { ...launch, env };
}

/** The backend may have started it before it failed, and nothing may run that has no handle. */
async function abandonLaunch(
  runtime: Runtime,
  agent: AgentRow,
  pending: PendingLaunch,
  cause: string,
): Promise<void> {
  const driver = driverOf(runtime, agent);
  await driver.release(runOf(agent));
  // Only a first run is swept: an earlier run's leftovers carry the same marker, and nobody asked to end them.
  if (pending.from !== "exited") {
    await driver.stop(runOf(agent), {
      graceMs: null,
      abort: new AbortController().signal,
      beforeSignal: async () => {},
    });
  }
  const phase = pending.from ?? "exited";
  await write(runtime, async (tx) => {
    await endRun(tx, agent.id, {
      phase,
      pendingLaunch: null,
      endedAt: phase === "exited" ? new Date() : null,
    });
    await appendEvent(tx, pending, {
      type: "launch.failed",
      agent,
      operationId: pending.operationId,
      summary: cause,
    });
  });
}

/**
 * Launches the run of an agent in `starting`, and returns the cause if that failed. The run's id is
 * already stored, so after a crash the driver finds the same run and starts no second one.
 * The caller holds the agent's turn.
 */
export async function completeLaunch(runtime: Runtime, agentId: string): Promise<string | null> {
  const agent = await getAgent(runtime.db, agentId);
  const pending = agent.pendingLaunch;
  if (!pending) return null;

  const token = await write(runtime, (tx) => issueToken(tx, { agentId }));
  let handle: Handle;
  try {
    const launch = withCurfewVariables(runtime, agent, loadLaunch(runtime.home, agentId), token);
    handle = await driverOf(runtime, agent).spawn(runOf(agent), launch);
  } catch (error) {
    await abandonLaunch(runtime, agent, pending, explain(error));
    return explain(error);
  }
  await write(runtime, async (tx) => {
    await updateAgent(tx, agentId, { phase: "running", handle, pendingLaunch: null, exit: null });
    await appendEvent(tx, pending, {
      type: "agent.started",
      agent,
      operationId: pending.operationId,
      summary: `Started on ${agent.backend}.`,
      data: { runId: agent.runId },
    });
  });
  runtime.supervisor.observeSoon(agent.backend);
  return null;
}
