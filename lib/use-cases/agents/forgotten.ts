import type { AgentRow, agents } from "@/db/schema";
import type { Actor } from "@/db/types";
import { deleteLaunch } from "@/lib/lifecycle/runs/launch-file";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { isLive } from "@/lib/model/phases";
import type { Adoptable } from "@/lib/model/shapes/backends";
import type { Runtime } from "@/lib/runtime/runtime";
import { findAgentById } from "@/lib/store/agents";
import {
  deleteRunRecord,
  type RunRecord,
  readRunRecords,
  runInRecord,
  saveRunRecord,
} from "@/lib/store/run-records";
import { newId } from "@/lib/util/ids";

function isForgotten(record: RunRecord, agent: AgentRow | undefined): boolean {
  return !agent || (agent.runId !== record.runId && agent.runStartedAt.getTime() < record.startedAt);
}

/** Compares the home's records with the database: notes the runs that it lacks, and drops those that it knows are over. */
export async function checkRunRecords(runtime: Runtime): Promise<void> {
  const { db, home, forgotten } = runtime;
  const records = readRunRecords(home);
  const rows = await Promise.all(records.map(({ id }) => findAgentById(db, id)));
  records.forEach((record, index) => {
    const agent = rows[index];
    forgotten.delete(record.runId);
    if (isForgotten(record, agent)) forgotten.set(record.runId, record);
    else if (agent?.runId !== record.runId || !isLive(agent)) deleteRunRecord(home, record.runId);
  });
  // Refreshes the records, to pick up changes since the launch and runs from a version that kept none.
  for (const agent of await presentAgents(runtime))
    if (agent.handle && !agent.adopted && isLive(agent) && runtime.replicas.handles(agent))
      saveRunRecord(home, agent);
}

async function dropEnded(runtime: Runtime, record: RunRecord): Promise<void> {
  const { db, home, backends, forgotten } = runtime;
  forgotten.delete(record.runId);
  deleteRunRecord(home, record.runId);
  if (await findAgentById(db, record.id)) return;
  deleteLaunch(home, record.id);
  // On a remote backend, releasing the run could destroy its disk.
  const driver = backends.driver(record.backend);
  if (driver.isLocal) await driver.release(runInRecord(record));
}

/** The runs on a backend that are still alive, although the database does not know them. */
export async function forgottenOn(runtime: Runtime, backend: string): Promise<RunRecord[]> {
  const here = [...runtime.forgotten.values()].filter((record) => record.backend === backend);
  if (here.length === 0) return [];
  const live = new Set((await presentAgents(runtime)).filter(isLive).map(({ id }) => id));
  const records = here.filter(({ id }) => !live.has(id));
  const observations = await runtime.backends.driver(backend).observe(records.map(runInRecord));
  const stateOf = ({ runId }: RunRecord): string | undefined => observations.get(runId)?.state;
  for (const record of records) if (stateOf(record) === "gone") await dropEnded(runtime, record);
  return records.filter((record) => stateOf(record) === "alive");
}

export function asAdoptable(record: RunRecord): Adoptable {
  const { runId, name, backend, machine, harness, directory, command, workspace, kind, issue } = record;
  return {
    ...{ id: runId, name, backend, machine, harness, directory, command, workspace, kind },
    place: `${backend}, started by Curfew and missing from its database`,
    issue: issue ?? undefined,
    protected: record.protected,
    recognised: true,
    isUncovered: true,
  };
}

/** It keeps its ids, since its processes, containers and files are marked with them. */
export async function rowForForgotten(
  runtime: Runtime,
  record: RunRecord,
  by: Actor,
): Promise<typeof agents.$inferInsert & Omit<RunRecord, "startedAt">> {
  const { startedAt, ...fields } = record;
  const seen = (await runtime.backends.driver(record.backend).observe([runInRecord(record)])).get(
    record.runId,
  );
  const frozen = seen?.state === "alive" && seen.held;
  const gate = { by, reason: "It was found frozen.", at: new Date().toISOString(), batchId: newId("batch") };
  return {
    ...fields,
    // Linked once its parent is known to be there.
    parentId: null,
    phase: frozen ? "paused" : "running",
    frozen,
    gate: frozen ? gate : null,
    exit: null,
    survivors: 0,
    runStartedAt: new Date(startedAt),
    createdAt: new Date(startedAt),
    endedAt: null,
  };
}
