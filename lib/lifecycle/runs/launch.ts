import { randomUUID } from "node:crypto";
import fs from "node:fs";
import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { PendingLaunch, StoredConversation } from "@/db/types";
import type { Handle } from "@/lib/backends/drivers/contract";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { canAssignId, commandFor } from "@/lib/backends/harnesses/command";
import type { Harness } from "@/lib/backends/harnesses/harness";
import { withoutSessionMarkers } from "@/lib/backends/harnesses/session-markers";
import { siteOfLaunch } from "@/lib/backends/harnesses/site";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { endRun, getAgent, updateAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { saveRunRecord } from "@/lib/store/run-records";
import { issueToken } from "@/lib/store/tokens";
import { explain } from "@/lib/util/errors";
import { directoryToReturnTo, hasAdoptedCommand } from "./cli-state";
import { composeProjectOf, isCurfewsProject } from "./containers";
import { driverOf, runOf } from "./driver";
import { handoffFolder, remoteHandoffFolder } from "./handoff";
import { loadLaunch } from "./launch-file";
import { sessionToReturnTo } from "./tool-link";

/** By run id. A launch that waits for its backend is tried every second, and needs only one token. */
const waitingTokens = new Map<string, string>();

/** A new conversation gets its id before the launch, where the CLI allows that, so it is never in doubt. */
export function newConversation(
  harness: Harness,
  launch: Launch,
  mode: PendingLaunch["mode"],
  isAdoptedCommand: boolean,
): StoredConversation | null {
  return canAssignId(harness, siteOfLaunch(harness, launch, 0), mode, isAdoptedCommand)
    ? { id: randomUUID(), file: null, hasMessages: false }
    : null;
}

async function launchFor(
  runtime: Runtime,
  agent: AgentRow,
  pending: PendingLaunch,
  token: string,
): Promise<Launch> {
  const launch = loadLaunch(runtime.home, agent.id);
  const harness = runtime.harnesses.of(agent);
  const { isLocal, agentUrl, keepsOwnOptions } = driverOf(runtime, agent);
  const folder = isLocal ? handoffFolder(runtime.home, agent.id) : remoteHandoffFolder(agent.id);
  if (harness.writesHandoff && isLocal && !keepsOwnOptions)
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { id, file = null } = pending.conversation ?? {};
  const opening = {
    mode: pending.mode,
    conversation: id ? { id, file } : null,
    directory: directoryToReturnTo(agent),
    permissions: agent.cliState?.permissions ?? null,
    isAdoptedCommand: hasAdoptedCommand(agent),
  };
  const inherited = withoutSessionMarkers(launch.env);
  const env = {
    ...inherited,
    ...(isLocal && { PATH: `${runtime.home.bin}:${launch.env.PATH ?? "/usr/local/bin:/usr/bin:/bin"}` }),
    ...(isLocal &&
      isCurfewsProject(launch.env.COMPOSE_PROJECT_NAME) &&
      !agent.adopted && { COMPOSE_PROJECT_NAME: composeProjectOf(agent.id) }),
    CURFEW_URL: isLocal ? runtime.localUrl : (agentUrl ?? runtime.publicUrl),
    CURFEW_TOKEN: token,
    CURFEW_AGENT_ID: agent.id,
  };
  return {
    ...launch,
    session: await sessionToReturnTo(runtime, agent),
    env,
    ...(await commandFor(harness, siteOfLaunch(harness, { ...launch, env: inherited }, 0), opening, {
      handoffFolder: folder,
      isAdopted: agent.adopted,
      isLocal,
    })),
  };
}

/** A replica that lost its backend may find that the next owner has already finished the launch. */
async function isStillStarting(db: Reader, { id, runId }: AgentRow): Promise<boolean> {
  const current = await getAgent(db, id);
  return current.runId === runId && current.pendingLaunch !== null;
}

/** The backend may have started it before it failed, and nothing may run that has no handle. */
async function abandonLaunch(
  runtime: Runtime,
  agent: AgentRow,
  pending: PendingLaunch,
  cause: string,
): Promise<void> {
  const driver = driverOf(runtime, agent);
  if (!(await isStillStarting(runtime.db, agent))) return;
  // An exited run's leftovers carry the same marks, and nobody asked to end them.
  if (pending.from !== "exited") {
    await driver.stop(runOf(agent), {
      graceMs: null,
      purpose: pending.from ? "suspend" : "end",
      abort: new AbortController().signal,
      beforeSignal: async () => {},
    });
  }
  await driver.release(runOf(agent));
  if (!pending.from)
    await driver.hosting?.retire?.(runOf(agent), { purpose: "end", others: async () => "live" });
  const phase = pending.from ?? "exited";
  await write(runtime, async (tx) => {
    if (!(await isStillStarting(tx, agent))) return;
    await endRun(tx, agent.id, {
      phase,
      pendingLaunch: null,
      endedAt: phase === "exited" && !pending.wasKept ? new Date() : null,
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
 * Launches the run of an agent in `starting`, and returns the cause if that failed. The run's id is already stored, so
 * after a crash the driver finds the same run and starts no second one. The caller holds the agent's mutex.
 */
export async function completeLaunch(runtime: Runtime, agentId: string): Promise<string | null> {
  const agent = await getAgent(runtime.db, agentId);
  const pending = agent.pendingLaunch;
  if (!pending) return null;

  const token =
    waitingTokens.get(agent.runId) ?? (await write(runtime, (tx) => issueToken(tx, { agentId }))).token;
  waitingTokens.delete(agent.runId);
  let launch: Launch;
  let handle: Handle;
  try {
    launch = await launchFor(runtime, agent, pending, token);
    handle = await driverOf(runtime, agent).spawn(
      { ...runOf(agent), name: agent.name, lastHandle: agent.lastHandle },
      launch,
    );
  } catch (error) {
    // It may have started, and the next try finds it if so.
    if (isUnreachable(error)) {
      waitingTokens.set(agent.runId, token);
      throw error;
    }
    await abandonLaunch(runtime, agent, pending, explain(error));
    return explain(error);
  }
  saveRunRecord(runtime.home, { ...agent, handle, conversation: pending.conversation });
  await write(runtime, async (tx) => {
    if (!(await isStillStarting(tx, agent))) return;
    await updateAgent(tx, agentId, {
      // Outside its old session, the other tool cannot see it and may reuse its id, so the link is dropped.
      tool: agent.tool && !launch.session ? { ...agent.tool, id: null, session: undefined } : agent.tool,
      phase: "running",
      handle,
      pendingLaunch: null,
      exit: null,
      interrupted: false,
      conversation: pending.conversation,
    });
    await appendEvent(tx, pending, {
      type: "agent.started",
      agent,
      operationId: pending.operationId,
      summary: `Started on ${agent.backend}.`,
      data: { runId: agent.runId, conversationId: pending.conversation?.id ?? null },
    });
  });
  runtime.supervisor.observeSoon(agent);
  return null;
}
