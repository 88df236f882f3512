import fs from "node:fs";
import path from "node:path";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Home } from "@/lib/config/home";
import { CurfewError } from "@/lib/util/errors";
import { readJson, writePrivateFile } from "@/lib/util/files";

// A launch holds the agent's environment, so it is a private file and never reaches the database.

function fileOf(home: Home, agentId: string): string {
  return path.join(home.launches, `${agentId}.json`);
}

export function saveLaunch(home: Home, agentId: string, launch: Launch): void {
  const env = Object.fromEntries(Object.entries(launch.env).filter(([name]) => !name.startsWith("CURFEW_")));
  writePrivateFile(fileOf(home, agentId), JSON.stringify({ version: 1, ...launch, env }));
}

export function findLaunch(home: Home, agentId: string): Launch | null {
  return readJson(fileOf(home, agentId));
}

export function loadLaunch(home: Home, agentId: string): Launch {
  const launch = findLaunch(home, agentId);
  if (launch) return launch;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "The record of how it was launched is missing: it is deleted limits.keepLaunch after an agent ends, and is in no backup.",
    "Start a new agent in its place, with `curfew rescue --restart`.",
  );
}

export function deleteLaunch(home: Home, agentId: string): void {
  fs.rmSync(fileOf(home, agentId), { force: true });
}

export function hasLaunch(home: Home, agentId: string): boolean {
  return fs.existsSync(fileOf(home, agentId));
}
