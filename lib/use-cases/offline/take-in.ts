// The server's side of --offline: it keeps the roster, and takes the journal into the log.
import fs from "node:fs";
import { and, eq, sql } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { type AgentRow, events, fleetGate } from "@/db/schema";
import type { Batch } from "@/lib/lifecycle/requests/create";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import type { Grant } from "@/lib/lifecycle/requests/terms";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { isLive } from "@/lib/model/phases";
import { agentContext, type Context, type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { findAgentById } from "@/lib/store/agents";
import { loadFleetGate } from "@/lib/store/gates";
import { HOME_OWNER_ID, type JournalEntry, readJournal } from "@/lib/store/journal";
import { appendEvent, searchKeysFor } from "@/lib/store/log/append";
import { saveRoster } from "@/lib/store/roster";
import { reachOfPauseAll } from "@/lib/use-cases/fleet/pause-all";
import { pausedByPauseAll } from "@/lib/use-cases/fleet/unpause-all";
import { allDone } from "@/lib/util/batched";
import { formatUtc, listSome } from "@/lib/util/format";
import { recordOffline } from "./operations";

const COMMANDS = { "force-kill": "kill --force", pause: "pause-all", unpause: "unpause-all" };

export async function refreshRoster(runtime: Runtime): Promise<void> {
  saveRoster(
    runtime.home,
    runtime.replicas.machine,
    await loadFleetGate(runtime.db),
    await presentAgents(runtime),
  );
}

/** Whoever can write to the home has the local admin's token too. */
function ownerContext(runtime: Runtime, { user }: JournalEntry): Context {
  const actor = { type: "person", id: HOME_OWNER_ID, name: `${user} (offline)` } as const;
  return { runtime, actor, role: "admin", userId: null, expiresAt: null, workspace: null, channel: "cli" };
}

/** An entry speaks only for the runs that it named, and only for those on this machine. */
async function targetsOf(tx: Transaction, runtime: Runtime, { targets }: JournalEntry): Promise<AgentRow[]> {
  const rows = await allDone(targets.map(({ id }) => findAgentById(tx, id)));
  return rows.flatMap((agent, index) =>
    agent && agent.runId === targets[index]?.runId && driverOf(runtime, agent).isOnThisMachine ? [agent] : [],
  );
}

interface Taking {
  entry: JournalEntry;
  batch: Batch;
  named: AgentRow[];
  isUndone: boolean;
}

async function recordAll(
  tx: Transaction,
  { entry, batch, named, isUndone }: Taking,
  agents: AgentRow[],
): Promise<void> {
  const { actor } = batch.ctx;
  const grant: Grant = {
    approval: { kind: "override", by: actor, reason: entry.reason ?? "It was done offline." },
    detail: `Override: ${entry.user} did it offline, at ${formatUtc(entry.at)}.`,
  };
  const doneTo = ({ id }: AgentRow) =>
    named.some((one) => one.id === id) ? entry.progress.get(id) : undefined;
  await allDone(
    agents.map((agent) => recordOffline(tx, batch, { agent, grant, done: doneTo(agent), isUndone })),
  );
}

async function takePause(tx: Transaction, taking: Taking): Promise<void> {
  const { entry, batch, named, isUndone } = taking;
  const { ctx, reason, options } = batch;
  const gate = (await loadFleetGate(tx)) ?? { by: ctx.actor, reason, at: entry.at, batchId: entry.id };
  await tx.insert(fleetGate).values({ gate }).onConflictDoNothing();
  await recordAll(tx, { ...taking, batch: { ...batch, id: gate.batchId } }, named.filter(isLive));
  if (isUndone) return;
  // Those on other machines, and any that was started since.
  const { toPause, spared } = await reachOfPauseAll(tx, ctx, false);
  const except = [...named, ...spared].map(({ id }) => id);
  const rest = toPause.filter(({ id }) => !except.includes(id));
  await recordBatch(tx, ctx, rest, {
    verb: "pause",
    reason,
    options,
    batchId: gate.batchId,
    except,
    isUnattended: true,
  });
}

async function takeUnpause(tx: Transaction, taking: Taking): Promise<void> {
  const paused = await pausedByPauseAll(tx);
  // Kept for the pause that followed, so that one Unpause all brings everything back.
  if (!taking.isUndone) await tx.delete(fleetGate);
  await recordAll(tx, taking, paused);
}

async function takeEntry(
  tx: Transaction,
  runtime: Runtime,
  entry: JournalEntry,
  later: JournalEntry[],
): Promise<void> {
  const { id, at, verb, reason, user, refusedAgentId } = entry;
  const type = refusedAgentId ? "call.refused" : "offline.recorded";
  // A crash may have come between the commit and the removal of the file.
  if ((await tx.$count(events, and(eq(events.type, type), sql`${events.data} ->> 'journalId' = ${id}`))) > 0)
    return;
  const command = `curfew ${COMMANDS[verb]} --offline`;
  if (refusedAgentId) {
    const agent = await findAgentById(tx, refusedAgentId);
    const data = { call: command, code: "PERMISSION_DENIED", journalId: id, at };
    const summary = `An agent may not use --offline. It tried at ${formatUtc(at)}.`;
    return appendEvent(tx, agent ? agentContext(runtime, agent, "cli") : SUPERVISOR, {
      type,
      agent,
      summary,
      data,
    });
  }
  const ctx = ownerContext(runtime, entry);
  const named = await targetsOf(tx, runtime, entry);
  const names = listSome(
    entry.targets.map(({ name }) => name),
    20,
  );
  await appendEvent(tx, ctx, {
    type,
    verb,
    reason,
    summary: `Override: ${user} ran \`${command}\` at ${formatUtc(at)}${names && `, on ${names}`}.`,
    data: {
      journalId: id,
      at,
      overridden: true,
      results: [...entry.progress.values()],
      ...searchKeysFor(named),
    },
  });
  const opposite = verb === "pause" ? "unpause" : verb === "unpause" && "pause";
  const taking: Taking = {
    entry,
    named,
    batch: { id, requestId: null, ctx, verb, reason, options: DEFAULT_OPTIONS },
    isUndone: later.some((other) => other.verb === opposite && !other.refusedAgentId),
  };
  if (verb === "force-kill") await recordAll(tx, taking, named);
  else await (verb === "pause" ? takePause : takeUnpause)(tx, taking);
}

async function setAside(runtime: Runtime, file: string): Promise<void> {
  const summary = `${file} is damaged, so what was done offline is not known. It is kept with .damaged added to its name.`;
  await write(runtime, (tx) => appendEvent(tx, SUPERVISOR, { type: "offline.recorded", summary }));
  fs.renameSync(file, `${file}.damaged`);
}

/** It waits for a command that is still at work, and then takes all entries at once and in order. */
export async function takeInJournal(runtime: Runtime): Promise<void> {
  const { entries, damaged } = readJournal(runtime.home);
  for (const file of damaged) await setAside(runtime, file);
  if (entries.length === 0 || entries.some(({ isOver }) => !isOver)) return;
  await write(runtime, async (tx) => {
    for (const [index, entry] of entries.entries())
      await takeEntry(tx, runtime, entry, entries.slice(index + 1));
  });
  // Before the files go, so that the next offline command misses nothing.
  await refreshRoster(runtime);
  for (const { file } of entries) fs.rmSync(file, { force: true });
  runtime.supervisor.advanceSoon();
}
