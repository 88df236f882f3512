// Finds and deletes rescue refs where the agents worked. It runs on the owner of their backend.

import pLimit from "p-limit";
import type { AgentRow } from "@/db/schema";
import type { Repository } from "@/lib/backends/git/repository";
import { stashesOf } from "@/lib/backends/git/snapshots/copy-out";
import {
  deleteRefs,
  type FoundRef,
  holdsCommits,
  listRescueRefs,
  type RefAt,
  snapshotNameOf,
  type Weight,
  weighRefs,
} from "@/lib/backends/git/snapshots/rescue-refs";
import { agentCall, ownerCall } from "@/lib/runtime/replicas/owner-call";
import type { Runtime } from "@/lib/runtime/runtime";
import type { SnapshotRecord } from "@/lib/store/snapshots";
import { groupBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { withDeadline } from "@/lib/util/wait";
import { diskOf } from "../disk";
import { driverOf } from "../driver";
import { localStoresOf, openRefStore, type RefStore, remoteStoresOf } from "./repositories";

export interface RefSearch {
  agent: AgentRow;
  records: SnapshotRecord[];
  /** Commits that the agent's copies hold, and no git remote does. One list for each copied repository. */
  unpushed: string[][];
}

/** One snapshot's refs in one repository. */
export interface RefGroup extends RefStore, Weight {
  directory: string;
  snapshot: string;
  refs: RefAt[];
  takenAt: Date;
  /** The first of them that is not as Curfew left it. */
  moved: string | null;
}

export interface RefFindings {
  groups: RefGroup[];
  /** Those of the search's `unpushed` that the agent's disk still has, apart from Curfew's refs. */
  onDisk: string[];
  /** Why a repository on Curfew's machine could not be read. An ended agent's remote disk is often gone. */
  trouble: string | null;
}

interface Searched extends Pick<RefFindings, "groups" | "onDisk"> {
  failure: string | null;
}

interface Opened {
  repository: Repository;
  refs: FoundRef[];
}

interface Search {
  runtime: Runtime;
  before: Date;
  weighs: boolean;
  /** Many agents share a repository, so each is read once. */
  opened: Map<string, Promise<Opened | null>>;
}

const AGENTS_AT_ONCE = 4;
/** For all remote disks of one call. The dashboard waits 15 s for its answer. */
const REMOTE_MS = 8000;

function open(search: Search, agent: AgentRow, store: RefStore): Promise<Opened | null> {
  const { runtime, opened } = search;
  const key = `${store.isRemote ? diskOf(runtime, agent).id : ""}\0${store.directory}`;
  const opening =
    opened.get(key) ??
    openRefStore(runtime, agent, store).then(
      async (repository) => repository && { repository, refs: await listRescueRefs(repository) },
    );
  opened.set(key, opening);
  return opening;
}

/** Earlier releases recorded no commits, but each of their refs had a commit of Curfew's. */
function isMoved({ ref, commit, isSymbolic, isCurfews }: FoundRef, record?: SnapshotRecord): boolean {
  const written = record?.written.filter((other) => other.ref === ref) ?? [];
  return isSymbolic || (written.length > 0 ? !written.some((other) => other.commit === commit) : !isCurfews);
}

async function groupsIn(
  { before, weighs }: Search,
  { agent, records }: RefSearch,
  { repository, refs: all }: Opened,
): Promise<RefGroup[]> {
  const own = all.filter(({ snapshot }) => snapshot.startsWith(`${agent.id}/`));
  const groups: RefGroup[] = [];
  for (const [snapshot, refs] of groupBy(own, (found) => found.snapshot)) {
    const record = records.find(({ ref }) => snapshotNameOf(ref) === snapshot);
    const takenAt = record?.takenAt ?? refs[0]?.committedAt ?? before;
    if (takenAt > before) continue;
    groups.push({
      snapshot,
      takenAt,
      directory: repository.root,
      isRemote: repository.machine.isRemote,
      refs: refs.map(({ ref, commit }) => ({ ref, commit })),
      moved: refs.find((found) => isMoved(found, record))?.ref ?? null,
      ...(weighs ? await weighRefs(repository, refs) : { bytes: 0, strandedCommits: 0 }),
    });
  }
  return groups;
}

async function searchStores(search: Search, wanted: RefSearch, stores: RefStore[]): Promise<Searched> {
  const groups: RefGroup[] = [];
  const onDisk: string[] = [];
  const seen = new Set<string>();
  let failure: string | null = null;
  for (const store of stores) {
    try {
      const opened = await open(search, wanted.agent, store);
      // The work trees of one repository share its refs.
      if (!opened || seen.has(opened.repository.location.commonDirectory)) continue;
      seen.add(opened.repository.location.commonDirectory);
      groups.push(...(await groupsIn(search, wanted, opened)));
      if (!store.isRemote || wanted.unpushed.length === 0) continue;
      const stashes = (await stashesOf(opened.repository)).map(({ commit }) => commit);
      for (const commits of wanted.unpushed)
        if (await holdsCommits(opened.repository, commits, stashes)) onDisk.push(...commits);
    } catch (error) {
      if (store.isGuess) continue;
      failure ??= `${store.directory ?? wanted.agent.directory}: ${messageOf(error).replace(/\.$/, "")}`;
    }
  }
  return { groups, onDisk, failure };
}

function failed(error: unknown): Searched {
  return { groups: [], onDisk: [], failure: messageOf(error).replace(/\.$/, "") };
}

function searchLocally(search: Search, wanted: RefSearch): Promise<Searched> {
  return localStoresOf(search.runtime, wanted.agent, wanted.records).then(
    (stores) => searchStores(search, wanted, stores),
    failed,
  );
}

async function searchRemotely(search: Search, wanted: RefSearch, deadline: number): Promise<Searched | null> {
  const { agent, records } = wanted;
  // Nothing of an agent on the fleet is pruned, so its disk is left in peace.
  if (!agent.endedAt || driverOf(search.runtime, agent).isLocal) return null;
  const leftMs = Math.round(deadline - performance.now());
  if (leftMs <= 0) return failed("there was no time left to look");
  return withDeadline(searchStores(search, wanted, remoteStoresOf(agent, records)), leftMs).catch(failed);
}

export const findRefs = ownerCall(
  "snapshot refs",
  async ({ runtime }, searches: RefSearch[], before: Date, weighs: boolean): Promise<RefFindings[]> => {
    const search: Search = { runtime, before, weighs, opened: new Map() };
    const deadline = performance.now() + REMOTE_MS;
    return pLimit(AGENTS_AT_ONCE).map(searches, async (wanted) => {
      const remote = await searchRemotely(search, wanted, deadline);
      const { groups, failure } = await searchLocally(search, wanted);
      return {
        groups: [...groups, ...(remote?.groups ?? [])],
        onDisk: remote?.onDisk ?? [],
        trouble: failure,
      };
    });
  },
);

export const removeRefs = agentCall("remove refs", async ({ runtime }, agent, group: RefGroup) => {
  try {
    const repository = await openRefStore(runtime, agent, group);
    if (!repository) throw new Error(`${group.directory} is no longer a repository`);
    await deleteRefs(repository, group.refs);
  } catch (error) {
    throw new CurfewError("FAILED_PRECONDITION", messageOf(error), "Look at the snapshots again.");
  }
});
