import type { ApiError, Entry, PlanWindow, Subagent } from "@/lib/backends/harnesses/records/entries";
import type { Alert, PlanWindowView, SubagentView } from "@/lib/model/shapes/spend";
import { type Loop, LoopFinder } from "./loop-finder";

export interface RaisedAlert extends Alert {
  /** The same without any text of the conversation, for the log and for notifications. */
  summary: string;
}

interface Thread {
  subagent: Subagent | null;
  finder: LoopFinder;
  isWorking: boolean;
  lastAt: number;
}

type Trouble = ApiError & { since: number };

const REPEATED_ERRORS = 3;
const MAX_THREADS = 50;
const CALL_LENGTH = 80;

/** A subagent that is killed records no end, so a loop that has been still for this long is over. */
const STILL_MS = 600_000;

const iso = (at: number): string => new Date(at).toISOString();

function quoted(call: string): string {
  return `“${call.length > CALL_LENGTH ? `${call.slice(0, CALL_LENGTH - 1)}…` : call}”`;
}

function loopAlert({ kind, calls, count, since }: Loop, subagent: Subagent | null): RaisedAlert {
  const [one, many] = [calls.length === 1, calls.length > 1 ? "s" : ""];
  const outcome =
    kind === "failing" ? "has failed the same way" : `${one ? "has" : "have"} given the same result${many}`;
  const where = subagent ? `, in the subagent ${quoted(subagent.name)}` : "";
  return {
    kind: "looping",
    detail: `${calls.map(quoted).join(" and ")} ${outcome} ${count} times${where}.`,
    summary: `${one ? "One call" : `${calls.length} calls`} ${outcome} ${count} times${subagent ? ", in a subagent" : ""}.`,
    since: iso(since),
    until: null,
  };
}

const HEADLINES: Record<ApiError["cause"], string> = {
  "rate-limit": "It has reached a rate limit",
  credit: "It has no credit",
  key: "Its key or sign-in was refused",
  other: "Its calls to the model keep failing",
};

function errorAlert({ cause, text, until, attempts, since }: Trouble): RaisedAlert | null {
  if (cause === "other" && attempts < REPEATED_ERRORS) return null;
  const isLimit = cause === "rate-limit";
  return {
    kind: isLimit ? "rate-limited" : "failing",
    detail: `${HEADLINES[cause]}: ${text.replace(/\.$/, "") || "no reason was given"}.`,
    summary: `${HEADLINES[cause]}.`,
    since: iso(since),
    until: isLimit && until ? iso(until) : null,
  };
}

/** Finds the alerts of one run in its stream of entries. */
export class AlertFinder {
  private readonly threads = new Map<string, Thread>();
  private recorded: Trouble | null = null;
  private onScreen: Trouble | null = null;
  private answeredAt = 0;
  private windows: PlanWindow[] = [];

  see(entry: Entry, subagent: Subagent | null): void {
    const thread = this.threadOf(subagent);
    thread.finder.see(entry);
    thread.lastAt = entry.at;
    if (entry.kind === "turn-end") thread.isWorking = false;
    else if (entry.kind === "prompt" || entry.kind === "call") thread.isWorking = true;
    else if (entry.kind === "plan") this.windows = entry.windows;
    else if (entry.kind === "error" && entry.at >= this.answeredAt) this.seeError(entry);
    else if (entry.kind === "usage") {
      this.answeredAt = Math.max(this.answeredAt, entry.at);
      if (this.recorded && entry.at >= this.recorded.since) this.recorded = null;
    }
  }

  /** What its screen shows now. A countdown would otherwise move the end at every look. */
  seeScreen(error: ApiError | null, now: number): void {
    const earlier = this.onScreen;
    const isSameWait = earlier && earlier.attempts === error?.attempts;
    if (!isSameWait) this.onScreen = error && { ...error, since: earlier?.since ?? now };
  }

  alerts(now: number, isFrozen: boolean): RaisedAlert[] {
    const looping = [...this.threads.values()].find((thread) => this.isLooping(thread, now, isFrozen));
    const loop = looping?.finder.loop;
    const error = (this.onScreen && errorAlert(this.onScreen)) ?? this.recordedAlert(now);
    return [...(loop ? [loopAlert(loop, looping.subagent)] : []), ...(error ? [error] : [])];
  }

  subagents(now: number, isFrozen: boolean): SubagentView[] {
    return [...this.threads.values()].flatMap((thread) =>
      thread.subagent
        ? [
            {
              name: thread.subagent.name,
              isWorking: thread.isWorking && now - thread.lastAt < STILL_MS,
              isLooping: this.isLooping(thread, now, isFrozen),
            },
          ]
        : [],
    );
  }

  planWindows(now: number): PlanWindowView[] {
    return this.windows
      .filter(({ resetsAt }) => !resetsAt || resetsAt > now)
      .map(({ resetsAt, ...window }) => ({ ...window, resetsAt: resetsAt ? iso(resetsAt) : null }));
  }

  private recordedAlert(now: number): RaisedAlert | null {
    const { recorded } = this;
    if (recorded?.cause !== "rate-limit") return recorded && errorAlert(recorded);
    const full = this.windows
      .filter(({ usedPercent }) => usedPercent >= 100)
      .map(({ resetsAt }) => resetsAt ?? 0);
    const until = Math.max(0, ...full) || recorded.until;
    return until && until <= now ? null : errorAlert({ ...recorded, until });
  }

  private isLooping({ finder: { loop } }: Thread, now: number, isFrozen: boolean): boolean {
    if (!loop) return false;
    const roundMs = (loop.lastAt - loop.since) / loop.count;
    return isFrozen || now - loop.lastAt < Math.max(STILL_MS, 3 * roundMs);
  }

  private seeError({ cause, text, until, attempts, at }: ApiError & { at: number }): void {
    const earlier = this.recorded?.cause === cause ? this.recorded : null;
    this.recorded = {
      cause,
      text,
      until,
      attempts: attempts + (earlier?.attempts ?? 0),
      since: earlier?.since ?? at,
    };
  }

  private threadOf(subagent: Subagent | null): Thread {
    const key = subagent?.id ?? "";
    const known = this.threads.get(key);
    if (known) return Object.assign(known, { subagent });
    if (this.threads.size >= MAX_THREADS) {
      const [oldest] = [...this.threads].filter(([id]) => id).sort(([, a], [, b]) => a.lastAt - b.lastAt);
      this.threads.delete(oldest?.[0] ?? key);
    }
    const thread = { subagent, finder: new LoopFinder(), isWorking: false, lastAt: 0 };
    this.threads.set(key, thread);
    return thread;
  }
}
