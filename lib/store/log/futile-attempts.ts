import type { Actor } from "@/db/types";
import type { Clock } from "@/lib/util/clock";
import { keyBy } from "@/lib/util/collections";
import { listSome, plural } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { type NewEvent, type Origin, searchKeysFor } from "./append";

type Subject = NonNullable<NewEvent["agent"]>;

/** A call that was refused, or that asked for what was already under way. */
interface Attempt {
  /** What was tried and how it ended. Never include a caller's text: the number of kinds must stay bounded. */
  kind: string;
  /** Identifies identical attempts, which have a lower limit. Omit it to apply only the limit for the kind. */
  content?: unknown;
  agents?: Subject[];
}

/** Attempts that have no event yet. */
interface Backlog {
  origin: Origin;
  from: Date;
  until: Date;
  byKind: Map<string, number>;
  agents: Map<string, Subject>;
}

interface Tally {
  resetsAt: number;
  /** How many have had their own event: by kind, and by the hash of their content. */
  logged: Map<string, number>;
  backlog: Backlog | null;
  /** Doubles with each merged event, so that a short burst is logged soon and a long one costs few events. */
  delayMs: number;
}

const WINDOW_MS = 3_600_000;
const LOGGED_OF_A_KIND = 10;
const LOGGED_IDENTICAL = 3;
const FIRST_DELAY_MS = 2000;
const AGENTS_NAMED = 100;

function mergedEvent({ origin, from, until, byKind, agents }: Backlog): NewEvent {
  const count = [...byKind.values()].reduce((sum, some) => sum + some);
  const kinds = [...byKind].map(([kind, some]) => `${some} × ${kind}`);
  const named = [...agents.values()];
  const whose = origin.actor.type === "system" ? "" : ` by ${origin.actor.name}`;
  return {
    type: "attempts.merged",
    agent: named.length === 1 ? named[0] : undefined,
    summary: `${plural(count, "more attempt")}${whose} came to nothing: ${listSome(kinds)}.`,
    data: { count, kinds: Object.fromEntries(byKind), from, until, ...searchKeysFor(named) },
  };
}

/** Keeps a caller that is stuck in a loop from filling the log: its first attempts have events, and the rest are counted. */
export class FutileAttempts {
  /** By actor id. */
  private readonly tallies = new Map<string, Tally>();

  constructor(private readonly clock: Clock) {}

  /** True if the caller should log this attempt. Otherwise it has been counted. */
  admit(origin: Origin, attempt: Attempt): boolean {
    const { logged } = this.tallyOf(origin.actor);
    const { kind, content } = attempt;
    const limits = new Map([[kind, LOGGED_OF_A_KIND]]);
    if (content !== undefined) limits.set(sha256(JSON.stringify([kind, content])), LOGGED_IDENTICAL);
    const hasRoom = [...limits].every(([key, limit]) => (logged.get(key) ?? 0) < limit);
    if (hasRoom) for (const key of limits.keys()) logged.set(key, (logged.get(key) ?? 0) + 1);
    else this.count(origin, attempt);
    return hasRoom;
  }

  count({ actor, channel }: Origin, { kind, agents = [] }: Attempt): void {
    const now = this.clock.now();
    const byKind = new Map([[kind, 1]]);
    this.add({
      origin: { actor, channel },
      from: now,
      until: now,
      byKind,
      agents: keyBy(agents, ({ id }) => id),
    });
  }

  /** Logs the counts that are due, or with `all` every one. A count that cannot be stored is kept for the next time. */
  async flush(
    log: (origin: Origin, event: NewEvent) => Promise<unknown>,
    { all = false } = {},
  ): Promise<void> {
    const now = this.clock.now().getTime();
    for (const [id, tally] of this.tallies) {
      const { backlog, delayMs, resetsAt } = tally;
      if (!backlog && now >= resetsAt) this.tallies.delete(id);
      if (!backlog || (!all && now < backlog.from.getTime() + delayMs)) continue;
      tally.backlog = null;
      try {
        await log(backlog.origin, mergedEvent(backlog));
      } catch (error) {
        this.add(backlog);
        throw error;
      } finally {
        tally.delayMs = Math.min(2 * delayMs, WINDOW_MS);
      }
    }
  }

  private add(more: Backlog): void {
    const tally = this.tallyOf(more.origin.actor);
    tally.backlog ??= { ...more, byKind: new Map(), agents: new Map() };
    const { backlog } = tally;
    if (more.from < backlog.from) backlog.from = more.from;
    if (more.until > backlog.until) backlog.until = more.until;
    for (const [kind, some] of more.byKind) backlog.byKind.set(kind, (backlog.byKind.get(kind) ?? 0) + some);
    for (const [id, agent] of more.agents)
      if (backlog.agents.size < AGENTS_NAMED) backlog.agents.set(id, agent);
  }

  private tallyOf({ id }: Actor): Tally {
    const now = this.clock.now().getTime();
    const earlier = this.tallies.get(id);
    if (earlier && now < earlier.resetsAt) return earlier;
    const backlog = earlier?.backlog ?? null;
    const tally = { resetsAt: now + WINDOW_MS, logged: new Map(), backlog, delayMs: FIRST_DELAY_MS };
    this.tallies.set(id, tally);
    return tally;
  }
}
