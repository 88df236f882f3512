import type { AgentRow } from "@/db/schema";
import { confinedMachine, localMachine } from "@/lib/backends/git/machines/local-machine";
import { Repository } from "@/lib/backends/git/repository";
import type { Runtime } from "@/lib/runtime/runtime";
import { type SnapshotRecord, snapshotRepositories } from "@/lib/store/snapshots";
import { unique } from "@/lib/util/collections";
import { isDirectory } from "@/lib/util/files";
import { diskOf } from "../disk";
import { driverOf } from "../driver";

/** A repository that may hold an agent's rescue refs. */
export interface RefStore {
  /** On a remote disk, null stands for the agent's own directory. */
  directory: string | null;
  /** It is on the agent's backend, and not on Curfew's machine. */
  isRemote: boolean;
  /** Nothing says that the agent was there, so it does not matter if it cannot be read. */
  isGuess?: boolean;
}

/** Told by the path, because the copy may be in another replica's home. */
export function isCopyOf({ id }: Pick<AgentRow, "id">, repository: string | null): boolean {
  return Boolean(repository?.includes(`/rescues/${id}/`));
}

export function openRefStore(
  runtime: Runtime,
  agent: AgentRow,
  { directory, isRemote }: RefStore,
  abort?: AbortSignal,
): Promise<Repository | null> {
  const driver = driverOf(runtime, agent);
  if (driver.absence) return Promise.reject(driver.absence);
  if (isRemote || !directory)
    return diskOf(runtime, agent).openRemote?.(directory, abort) ?? Promise.resolve(null);
  // Unless it is a local agent's, the repository is mounted into a container.
  const machine = driver.isLocal ? localMachine : confinedMachine(runtime.home.root);
  return Repository.open(directory, abort, { machine });
}

export function remoteStoresOf(agent: AgentRow, records: SnapshotRecord[]): RefStore[] {
  const copied = records.filter(({ repository }) => isCopyOf(agent, repository));
  // The first is the directory's own repository.
  const nested = copied.flatMap(({ written }) =>
    written.map(({ repository }) => repository).filter((other) => other !== written[0]?.repository),
  );
  return [null, ...unique(nested)].map((directory) => ({ directory, isRemote: true }));
}

/** The outermost comes first. */
export async function localStoresOf(
  runtime: Runtime,
  agent: AgentRow,
  records: SnapshotRecord[],
): Promise<RefStore[]> {
  const { rescue } = agent;
  const latest = rescue ? [rescue, ...(rescue.nested ?? []), ...(rescue.others ?? [])] : [];
  const written = records.flatMap((record) => (isCopyOf(agent, record.repository) ? [] : record.written));
  const mainTrees = new Map(written.map(({ repository, mainTree }) => [repository, mainTree]));
  const known = [...latest, ...records, ...written]
    .flatMap(({ repository }) => (repository && !isCopyOf(agent, repository) ? repository : []))
    .map((repository) => (isDirectory(repository) ? repository : (mainTrees.get(repository) ?? repository)));

  // Its machine has no replica, so nothing can be said of those paths here.
  const { absence } = driverOf(runtime, agent);
  if (absence && known.length > 0) throw absence;

  // A removed work tree's refs live on in its repository, which earlier releases did not record.
  const isSomeGone = driverOf(runtime, agent).isLocal && !known.every(isDirectory);
  const neighbours = (isSomeGone ? await snapshotRepositories(runtime.db, agent.machine) : [])
    .filter(({ backend }) => runtime.backends.driver(backend).isLocal)
    .map(({ repository }) => repository);
  return unique([...known, ...(isSomeGone ? [agent.directory, ...neighbours.sort()] : [])])
    .filter(isDirectory)
    .map((directory) => ({ directory, isRemote: false, isGuess: !known.includes(directory) }));
}
