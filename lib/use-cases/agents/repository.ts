import path from "node:path";
import type { AgentRow } from "@/db/schema";
import type { Work } from "@/lib/backends/git/work";
import { type Checkout, checkoutOf } from "@/lib/backends/harnesses/work-tree";
import { workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Runtime } from "@/lib/runtime/runtime";

/** Every open dashboard lists the fleet after every change. */
const FRESH_MS = 2000;

const read = { at: 0, byDirectory: new Map<string, Checkout | null>() };

function recentCheckoutOf(directory: string): Checkout | null {
  if (performance.now() - read.at > FRESH_MS)
    Object.assign(read, { at: performance.now(), byDirectory: new Map() });
  if (!read.byDirectory.has(directory)) read.byDirectory.set(directory, checkoutOf(directory));
  return read.byDirectory.get(directory) ?? null;
}

/** From git's own files where they are on this machine, so that it needs no work check. Elsewhere from the last one. */
export function repositoryOf(
  runtime: Runtime,
  agent: AgentRow,
  work: Work | undefined,
): AgentView["repository"] {
  const isHere = runtime.backends.driver(agent.backend).isLocal && agent.machine === runtime.replicas.machine;
  const checked = work?.state === "repository" ? { repository: work.root, branch: work.branch } : null;
  const found = isHere ? recentCheckoutOf(workDirectoryOf(agent)) : checked;
  if (!found) return null;
  const name = path.basename(found.repository, ".git");
  return { name, path: found.repository, branch: found.branch ?? checked?.branch ?? null };
}
