import { createHash } from "node:crypto";
import pLimit from "p-limit";
import type { Reader, Transaction } from "@/db/database";
import type { AgentRow, SpendRow } from "@/db/schema";
import { NO_TOKENS, type Tokens, type Usage } from "@/lib/backends/harnesses/records/entries";
import { findCounted, type SpendFilter, storeCounted, storedMeterOf, storedSpend } from "@/lib/store/spend";
import { keyBy } from "@/lib/util/collections";
import { Meter, type MeterReading } from "./meter";
import type { Prices } from "./prices";

type TimedUsage = Usage & { at: number };

interface Storage {
  db: Reader;
  write(work: (tx: Transaction) => Promise<void>): Promise<void>;
}

const MAX_RECENT = 10_000;

/** A record this fresh cannot be the copy of one that has left the recent ones. */
const FRESH_MS = 30_000;

const FINISHED_KEPT_MS = 10_000;

function hashOf(id: string): number {
  return Number(createHash("sha1").update(id).digest().readBigUInt64BE() >> 11n);
}

function higherOf(a: Tokens, b: Tokens): Tokens {
  return {
    input: Math.max(a.input, b.input),
    output: Math.max(a.output, b.output),
    cacheRead: Math.max(a.cacheRead, b.cacheRead),
    cacheWrite: Math.max(a.cacheWrite, b.cacheWrite),
  };
}

/** Counts what agents use, each response once. Totals change with every response, and are stored every few seconds. */
export class Meters {
  /** By agent id: what other replicas have read of their agents. */
  readonly mirrored = new Map<string, MeterReading>();
  /** Counting and storing take turns, so that what is stored always matches its cursors. */
  readonly exclusively = pLimit(1);
  private readonly meters = new Map<string, Meter>();
  private readonly justFinished = new Map<string, Meter>();
  /** By hash: the latest responses, as far as they were counted. */
  private readonly recent = new Map<number, Usage>();
  private readonly listeners = new Set<() => void>();
  private readonly startedAt = Date.now();

  constructor(
    readonly prices: Prices,
    private readonly storage: Storage,
  ) {}

  find(agentId: string): Meter | undefined {
    return this.meters.get(agentId);
  }

  ids(): string[] {
    return [...this.meters.keys()];
  }

  /** Only on the replica that handles the agent, and inside `exclusively`. */
  async open(agent: AgentRow): Promise<Meter> {
    const meter =
      this.meters.get(agent.id) ??
      new Meter(agent.id, (await storedMeterOf(this.storage.db, agent.id)) ?? agent);
    this.meters.set(agent.id, meter);
    meter.enterRun(agent);
    return meter;
  }

  /** What was not stored is read again by whoever opens the agent next. */
  close(agentId: string): void {
    for (const hash of this.meters.get(agentId)?.unsaved.hashes ?? []) this.recent.delete(hash);
    this.meters.delete(agentId);
  }

  /** Keeps a saved meter for a moment, for callers that read the agent's row before that save. */
  keepFinished(meter: Meter): void {
    this.justFinished.set(meter.agentId, meter);
    setTimeout(() => {
      if (this.justFinished.get(meter.agentId) === meter) this.justFinished.delete(meter.agentId);
    }, FINISHED_KEPT_MS).unref();
  }

  /** The row's own totals, unless the final ones were saved after it was read. */
  newestOf({ id, metered }: Pick<AgentRow, "id" | "metered">): AgentRow["metered"] {
    const final = this.justFinished.get(id)?.metered;
    return final && final.finishedRun !== metered?.finishedRun ? final : metered;
  }

  /** Calls `listener` as soon as more has been counted. Returns a way to unsubscribe. */
  onCounted(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** After a restart: a response that was counted, and whose later lines may still add to it. */
  recall(usage: Usage): void {
    const hash = hashOf(usage.id);
    this.remember(hash, {
      ...usage,
      tokens: higherOf(usage.tokens, this.recent.get(hash)?.tokens ?? NO_TOKENS),
    });
  }

  /** Inside `exclusively`. `mayBeCopies` is for records whose times do not show that they are new. */
  async count(meter: Meter, usages: TimedUsage[], { mayBeCopies }: { mayBeCopies: boolean }): Promise<void> {
    if (usages.length === 0) return;
    await this.prices.load();
    const now = Date.now();
    const hashed = usages.map((usage) => ({ usage, hash: hashOf(usage.id) }));
    const freshSince = Math.max(this.startedAt, now - FRESH_MS);
    const doubtful = hashed
      .filter(({ usage, hash }) => !this.recent.has(hash) && (mayBeCopies || usage.at < freshSince))
      .map(({ hash }) => hash);
    const counted = doubtful.length > 0 ? await findCounted(this.storage.db, doubtful) : null;
    // Nothing below waits or fails, so the caller can move its cursor in the same turn.
    for (const { usage, hash } of hashed) if (!counted?.has(hash)) this.countOne(meter, usage, hash, now);
    for (const listener of this.listeners) listener();
  }

  /** For usage that is in no transcript, and so cannot be read again: it is stored at once. */
  report(agent: AgentRow, usage: Usage): Promise<void> {
    return this.exclusively(async () => {
      const meter = await this.open(agent);
      meter.metered.model = usage.model ?? meter.metered.model;
      await this.count(meter, [{ ...usage, at: Date.now() }], { mayBeCopies: true });
      await this.save();
    });
  }

  get unsavedCount(): number {
    return [...this.meters.values()].reduce((sum, { unsaved }) => sum + unsaved.hashes.size, 0);
  }

  /** Inside `exclusively`. */
  async save(): Promise<void> {
    const changed = [...this.meters.values()].filter(({ unsaved }) => unsaved.isChanged);
    if (changed.length === 0) return;
    const cursors = changed
      .flatMap(({ unsaved }) => [...unsaved.cursors.values()])
      .sort((a, b) => a.offset - b.offset);
    await this.storage.write((tx) =>
      storeCounted(tx, {
        agents: changed.map(({ agentId: id, metered, task, unsaved }) => ({
          id,
          metered,
          ...(unsaved.hasNewTask && { askedTask: task }),
        })),
        rows: changed.flatMap(({ unsaved }) => [...unsaved.rows.values()]),
        // Two agents can be in one conversation.
        cursors: [...keyBy(cursors, ({ id }) => id).values()],
        hashes: changed.flatMap(({ unsaved }) => [...unsaved.hashes]),
      }),
    );
    for (const meter of changed) meter.markSaved();
  }

  /** What is stored, with what this replica has counted since. Never call it inside a transaction. */
  rows(filter: SpendFilter): Promise<SpendRow[]> {
    return this.exclusively(async () => {
      const unsaved = (filter.agentIds ?? this.ids()).flatMap((id) => [
        ...(this.meters.get(id)?.unsaved.rows.values() ?? []),
      ]);
      return [
        ...(await storedSpend(this.storage.db, filter)),
        ...unsaved.filter(({ at }) => at >= filter.since),
      ];
    });
  }

  private countOne(meter: Meter, { at, ...usage }: TimedUsage, hash: number, now: number): void {
    const earlier = this.recent.get(hash);
    const before = earlier?.tokens ?? NO_TOKENS;
    const tokens = higherOf(usage.tokens, before);
    const { costUsd, basis } = this.prices.of({ ...usage, tokens }, at);
    const more = {
      inputTokens: tokens.input - before.input,
      outputTokens: tokens.output - before.output,
      cacheReadTokens: tokens.cacheRead - before.cacheRead,
      cacheWriteTokens: tokens.cacheWrite - before.cacheWrite,
      costUsd: Math.max(0, costUsd - (earlier ? this.prices.of(earlier, at).costUsd : 0)),
    };
    if (Object.values(more).every((amount) => amount === 0)) return;
    this.remember(hash, { ...usage, tokens });
    meter.unsaved.hashes.add(hash);
    // The database holds no NUL, and a plain object no `__proto__`.
    const model = String(usage.model ?? "")
      .replace(/[\0\p{Cs}]|^_+/gu, "")
      .slice(0, 200);
    meter.add(model, { ...more, basis }, Math.min(at, now), now);
  }

  private remember(hash: number, usage: Usage): void {
    this.recent.set(hash, usage);
    if (this.recent.size <= MAX_RECENT) return;
    for (const oldest of [...this.recent.keys()].slice(0, MAX_RECENT / 5)) this.recent.delete(oldest);
  }
}
