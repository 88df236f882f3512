// A file in the home folder for each run that Curfew launched. These find runs that a restored database lacks.

import fs from "node:fs";
import path from "node:path";
import type { AgentRow } from "@/db/schema";
import type { Run } from "@/lib/backends/drivers/contract";
import type { Home } from "@/lib/config/home";
import { isOutOfSpace, tryReadJson, writePrivateFile } from "@/lib/util/files";

const FIELDS = [
  "id",
  "name",
  "workspace",
  "kind",
  "backend",
  "harness",
  "directory",
  "command",
  "issue",
  "parentId",
  "spawnedBy",
  "owner",
  "protected",
  "adopted",
  "demo",
  "runId",
  "handle",
  "origin",
  "tool",
  "machine",
  "conversation",
] as const;

export type RunRecord = Pick<AgentRow, (typeof FIELDS)[number]> & { startedAt: number };

function fileOf(home: Home, runId: string): string {
  return path.join(home.runRecords, `${runId}.json`);
}

export function runRecordOf(agent: AgentRow): RunRecord {
  const fields = Object.fromEntries(FIELDS.map((field) => [field, agent[field]]));
  return { ...fields, startedAt: agent.runStartedAt.getTime() } as RunRecord;
}

export function saveRunRecord(home: Home, agent: AgentRow): void {
  try {
    writePrivateFile(fileOf(home, agent.runId), JSON.stringify(runRecordOf(agent)), { durable: false });
  } catch (error) {
    // A full disk is ignored: the run has started, and its handle must still reach the database.
    if (!isOutOfSpace(error)) throw error;
  }
}

export function deleteRunRecord(home: Home, runId: string): void {
  fs.rmSync(fileOf(home, runId), { force: true });
}

export function readRunRecords(home: Home): RunRecord[] {
  const names = fs.existsSync(home.runRecords) ? fs.readdirSync(home.runRecords) : [];
  // They are not synced, so a power cut can damage one. The next start writes it again.
  return names
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => tryReadJson<RunRecord>(path.join(home.runRecords, name)) ?? []);
}

export function runInRecord({ id, runId, handle, origin, adopted }: RunRecord): Run {
  return { agentId: id, runId, handle, origin, adopted };
}
