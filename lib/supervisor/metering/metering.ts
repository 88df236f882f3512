import { and, gt, isNotNull, or } from "drizzle-orm";
import { isOutage } from "@/db/outage";
import { type AgentRow, agents } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { recordingCliOf } from "@/lib/lifecycle/runs/transcripts";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { keepOnly } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { AgentReader } from "./agent-reader";

const SAVE_MS = 10_000;
const SAVE_AT_RESPONSES = 2000;
const PUBLISH_MS = 1000;

/** At a start, the agents that ended this recently may not have been read to the end. */
const LOOK_BACK_MS = 86_400_000;

/** An agent's end is stored a moment after its time was taken. */
const OVERLAP_MS = 10_000;

/** Reads every agent's transcripts. Each has a task of its own, so a long transcript or a slow host holds up no other. */
class Metering {
  private readonly readers = new Map<string, AgentReader>();
  private readonly tasks = new Set<string>();
  /** Runs that have ended and need no more reading. */
  private readonly finished = new Set<string>();
  private readonly complaints = new Map<string, string>();
  private ended = { since: Date.now() - LOOK_BACK_MS, revision: -1, rows: [] as AgentRow[] };
  private savedAt = performance.now();
  private published = { at: 0, key: "" };

  constructor(
    private readonly runtime: Runtime,
    private readonly stopping: AbortSignal,
  ) {}

  async pass(): Promise<void> {
    const { runtime } = this;
    const { meters, replicas } = runtime;
    if (this.stopping.aborted) return meters.exclusively(() => meters.save());
    const known = new Map(
      [...(await this.endedLately()), ...(await presentAgents(runtime))].map((agent) => [agent.id, agent]),
    );
    for (const id of meters.ids()) if (!known.has(id)) known.set(id, await getAgent(runtime.db, id));
    for (const agent of known.values()) {
      if (this.tasks.has(agent.id)) continue;
      if (!replicas.handles(agent)) this.close(agent.id);
      else if (this.needsReading(agent)) this.start(agent);
    }
    const runs = new Set([...known.values()].map(({ runId }) => runId));
    for (const runId of this.finished) if (!runs.has(runId)) this.finished.delete(runId);
    keepOnly(this.complaints, known.keys());
    this.publish();
    if (performance.now() - this.savedAt < SAVE_MS) return;
    this.savedAt = performance.now();
    await meters.exclusively(() => meters.save());
  }

  private async endedLately(): Promise<AgentRow[]> {
    const { db, changes } = this.runtime;
    const { since, revision, rows } = this.ended;
    if (revision === changes.revision) return rows;
    const next = { since: Date.now() - OVERLAP_MS, revision: changes.revision };
    const hasConversation = or(isNotNull(agents.conversation), isNotNull(agents.metered));
    this.ended = {
      ...next,
      rows: await db
        .select()
        .from(agents)
        .where(and(gt(agents.endedAt, new Date(since)), hasConversation)),
    };
    return this.ended.rows;
  }

  private needsReading(agent: AgentRow): boolean {
    if (this.runtime.meters.find(agent.id) || (isLive(agent) && this.runtime.vitals.of(agent).costUsd > 0))
      return true;
    if (!isLive(agent) && (this.finished.has(agent.runId) || agent.metered?.finishedRun === agent.runId))
      return false;
    return recordingCliOf(this.runtime, agent) !== null || Boolean(agent.metered?.conversations.length);
  }

  private start(agent: AgentRow): void {
    this.tasks.add(agent.id);
    void this.read(agent)
      .catch((error) => this.complain(agent, error))
      .finally(() => this.tasks.delete(agent.id));
  }

  private async read(agent: AgentRow): Promise<void> {
    const { runtime } = this;
    const { meters } = runtime;
    // The last reading comes after the stop that ended it.
    if (!isLive(agent)) await runtime.rightOfWay.giveWay();
    const reader =
      this.readers.get(agent.id) ??
      new AgentReader(runtime, await meters.exclusively(() => meters.open(agent)));
    this.readers.set(agent.id, reader);
    try {
      while ((await reader.read(agent)) && !this.stopping.aborted && runtime.replicas.handles(agent)) {
        if (meters.unsavedCount >= SAVE_AT_RESPONSES) await meters.exclusively(() => meters.save());
        await runtime.rightOfWay.giveWay();
      }
    } catch (error) {
      // Its machine may have been put to sleep with it. What is left is read if it wakes.
      if (isLive(agent) || isOutage(error)) throw error;
    }
    if (!isLive(agent) && !this.stopping.aborted) await this.finish(agent, reader);
  }

  private finish(agent: AgentRow, { meter }: AgentReader): Promise<void> {
    const { meters } = this.runtime;
    if (meter.metered.conversations.length > 0) {
      meter.metered.finishedRun = agent.runId;
      meter.unsaved.isChanged = true;
    }
    return meters.exclusively(async () => {
      await meters.save();
      this.finished.add(agent.runId);
      meters.keepFinished(meter);
      this.close(agent.id);
    });
  }

  private close(agentId: string): void {
    this.readers.delete(agentId);
    this.runtime.meters.close(agentId);
  }

  /** Once for each cause, and not twice a second. */
  private complain({ id }: AgentRow, err: unknown): void {
    if (
      this.stopping.aborted ||
      isOutage(err) ||
      isUnreachable(err) ||
      this.complaints.get(id) === messageOf(err)
    )
      return;
    this.complaints.set(id, messageOf(err));
    this.runtime.logger.warn({ err, agentId: id }, "could not read a transcript");
  }

  private publish(): void {
    const { changes, meters } = this.runtime;
    if (!changes.hasSubscribers || performance.now() - this.published.at < PUBLISH_MS) return;
    const key = JSON.stringify(meters.ids().map((id) => meters.find(id)?.reading(Date.now(), false)));
    if (key !== this.published.key) changes.publish("vitals");
    this.published = { at: performance.now(), key };
  }
}

export function transcriptReader(runtime: Runtime, stopping: AbortSignal): () => Promise<void> {
  const metering = new Metering(runtime, stopping);
  return () => metering.pass();
}
