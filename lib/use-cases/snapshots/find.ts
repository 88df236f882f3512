import type { AgentRow } from "@/db/schema";
import { snapshotNameOf } from "@/lib/backends/git/snapshots/rescue-refs";
import { type FoundCopy, findCopies } from "@/lib/lifecycle/runs/snapshots/copies";
import {
  findRefs,
  type RefFindings,
  type RefGroup,
  type RefSearch,
} from "@/lib/lifecycle/runs/snapshots/refs";
import type { Peer } from "@/lib/runtime/replicas/replicas";
import type { Context } from "@/lib/runtime/runtime";
import { holdingOperation } from "@/lib/store/operations";
import { type SnapshotRecord, snapshotRecordsOf } from "@/lib/store/snapshots";
import { groupBy, unique } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";

export interface PlacedCopy extends FoundCopy {
  /** The replica whose home holds it. Null for this one. */
  peer: Peer | null;
}

/** All that exists of one snapshot, as far as it can be reached. */
export interface FoundSnapshot extends Omit<RefFindings, "groups"> {
  name: string;
  agent: AgentRow;
  /** An operation holds its agent. */
  isBusy: boolean;
  takenAt: Date;
  record: SnapshotRecord | undefined;
  groups: RefGroup[];
  copies: PlacedCopy[];
}

interface Found {
  snapshots: FoundSnapshot[];
  /** Places that could not be looked at, in sentences. */
  unreachable: string[];
}

async function copiesOf(ctx: Context, agentIds: string[], unreachable: string[]): Promise<PlacedCopy[]> {
  const lists = await Promise.all(
    [null, ...ctx.runtime.replicas.peers].map(async (peer) => {
      const finding = peer ? findCopies.on(peer, ctx, agentIds) : findCopies.here(ctx, agentIds);
      const copies = await finding.catch((error) => {
        unreachable.push(`Some copies could not be listed. ${messageOf(error)}`);
        return [];
      });
      return copies.map((copy) => ({ ...copy, peer }));
    }),
  );
  return lists.flat();
}

/** One call for each backend and machine. */
async function refsOf(
  ctx: Context,
  searches: RefSearch[],
  before: Date,
  weighs: boolean,
): Promise<Map<string, RefFindings>> {
  const findings = new Map<string, RefFindings>();
  const places = groupBy(searches, ({ agent }) => `${agent.backend}\0${agent.machine}`);
  await Promise.all(
    [...places.values()].map(async (group) => {
      const { agent } = group[0] as RefSearch;
      const answers = await findRefs.at(ctx, agent, group, before, weighs).catch((error) => {
        const trouble = messageOf(error).replace(/\.$/, "");
        return group.map((): RefFindings => ({ groups: [], onDisk: [], trouble }));
      });
      for (const [index, search] of group.entries())
        findings.set(search.agent.id, answers[index] as RefFindings);
    }),
  );
  return findings;
}

/** These agents' snapshots from before a time, oldest first for each. Weighing them takes two git calls each. */
export async function findSnapshots(
  ctx: Context,
  agents: AgentRow[],
  { before, weighs }: { before: Date; weighs: boolean },
): Promise<Found> {
  const { db } = ctx.runtime;
  const ids = agents.map(({ id }) => id);
  const unreachable: string[] = [];
  const records = groupBy(await snapshotRecordsOf(db, ids), ({ agentId }) => agentId);
  const copies = groupBy(await copiesOf(ctx, ids, unreachable), ({ snapshot }) => snapshot.split("/")[0]);
  const searches = agents.map((agent) => ({
    agent,
    records: records.get(agent.id) ?? [],
    unpushed: (copies.get(agent.id) ?? [])
      .flatMap(({ contents }) => contents.map(({ unpushed }) => unpushed))
      .filter((commits) => commits.length > 0),
  }));
  const findings = await refsOf(ctx, searches, before, weighs);
  const holders = await Promise.all(ids.map((id) => holdingOperation(db, id)));

  const snapshots = searches.flatMap(({ agent, records }, index) => {
    const { groups: allGroups, ...rest } = findings.get(agent.id) as RefFindings;
    const allCopies = copies.get(agent.id) ?? [];
    if (rest.trouble) unreachable.push(`Some snapshots could not be looked for (${rest.trouble}).`);
    return unique([...allGroups, ...allCopies].map(({ snapshot }) => snapshot))
      .map((name): FoundSnapshot => {
        const record = records.find(({ ref }) => snapshotNameOf(ref) === name);
        const groups = allGroups.filter(({ snapshot }) => snapshot === name);
        const own = allCopies.filter(({ snapshot }) => snapshot === name);
        const takenAt = record?.takenAt ?? own[0]?.madeAt ?? groups[0]?.takenAt ?? before;
        return {
          ...rest,
          name,
          agent,
          isBusy: Boolean(holders[index]),
          takenAt,
          record,
          groups,
          copies: own,
        };
      })
      .filter(({ takenAt }) => takenAt <= before)
      .sort((one, other) => one.takenAt.getTime() - other.takenAt.getTime());
  });
  return { snapshots, unreachable: unique(unreachable) };
}
