import type { Call, Entry } from "@/lib/backends/harnesses/records/entries";
import { fingerprintOf } from "@/lib/backends/harnesses/records/parts";

export interface Loop {
  /** `failing` is one call that fails the same way. `repeating` is a call, or a cycle of calls, with the same results. */
  kind: "failing" | "repeating";
  calls: string[];
  count: number;
  since: number;
  lastAt: number;
}

interface Step {
  /** The call with its result. */
  key: string;
  call: string;
  at: number;
}

interface Streak {
  count: number;
  since: number;
}

const FAILURES = 5;
const REPEATS = 8;
const CYCLE_REPEATS = 5;
const LONGEST_CYCLE = 4;

/** A failing call is still the trouble while no more than this many others have followed it. */
const CALLS_BETWEEN = 4;

const MAX_REMEMBERED = 50;

const TIMING = /\b\d+(\.\d+)? ?(ms|µs|ns)\b|\b\d+\.\d+ ?(s|secs?|seconds?)\b|duration_ms:? [\d.]+/g;

/** What differs between two tries of one failure: lengths of time, times of day, ids, pids, ports and temporary names. */
const INCIDENTAL =
  /\b\d+ ?(m|s|secs?|seconds?)\b|\d{1,2}[:_]\d\d[:_]\d\d([.,_]\d+)?|\b(0x)?(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f-]{7,}\b|\b\d{10,}\b|(pid|port|seed|id|node|localhost|127\.0\.0\.1)\W{1,3}\d+|\b(req|request|trace)[_-]\w+|\/(tmp|var\/folders)\/\S+/gi;

/** Equal for two results that say the same. A success keeps its numbers, which may be a poll's progress. */
export function resultKeyOf(text: string, isError: boolean): string {
  const timeless = text
    .replace(TIMING, "")
    .replace(/\(\d+ characters left out\)/, (note) => (isError ? "" : note));
  return fingerprintOf(isError ? `!${timeless.replace(INCIDENTAL, "")}` : timeless);
}

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > MAX_REMEMBERED) map.delete(map.keys().next().value as string);
}

/** Watches the calls of one agent or subagent. */
export class LoopFinder {
  private readonly running = new Map<string, Call>();
  private steps: Step[] = [];
  /** By cycle length less one: how many of the latest steps equal the step that many before them. */
  private cycles: Streak[] = [];
  /** By call: its latest failure, and how often that has come since anything may have changed. */
  private readonly failures = new Map<string, Streak & { key: string }>();
  private found: Loop | null = null;
  /** The keys of a repeating loop's steps, and those of them that have not yet come in this round. */
  private round = { keys: [] as string[], missing: [] as string[] };

  get loop(): Loop | null {
    return this.found;
  }

  see(entry: Entry): void {
    if (entry.kind === "call") remember(this.running, entry.callId, entry);
    else if (entry.kind === "result") this.seeResult(entry);
    else if (entry.kind === "prompt") this.reset();
    else if (entry.kind === "turn-end") this.found = null;
  }

  private seeResult({ callId, text, isError, at }: Entry & { kind: "result" }): void {
    const call = this.running.get(callId);
    this.running.delete(callId);
    if (!call || call.effect === "wait") return;
    if (call.effect === "edit" && !isError) {
      this.reset();
      return;
    }
    const name = call.summary && call.summary !== "{}" ? call.summary : call.tool;
    const step = { key: call.fingerprint + resultKeyOf(text, isError), call: name, at };
    // A command that is new may have edited something. One that comes round again shows as a cycle.
    if (call.effect === "unknown" && !this.failures.has(call.fingerprint)) this.failures.clear();
    const earlier = this.failures.get(call.fingerprint);
    const failure =
      earlier?.key === step.key
        ? { ...earlier, count: earlier.count + 1 }
        : { key: step.key, count: 1, since: at };
    if (isError) remember(this.failures, call.fingerprint, failure);
    else this.failures.delete(call.fingerprint);
    this.countCycles(step);
    this.steps = [...this.steps.slice(-Math.max(LONGEST_CYCLE, CALLS_BETWEEN)), step];
    this.found = this.failingLoop() ?? this.continuedLoop(step) ?? this.repeatingLoop(at);
  }

  /** A cycle seldom keeps its order for long. It goes on while each step is one of its own. */
  private continuedLoop({ key, at }: Step): Loop | null {
    const { found, round } = this;
    if (found?.kind !== "repeating" || !round.keys.includes(key)) return null;
    const index = round.missing.indexOf(key);
    const missing = round.missing.filter((_, other) => other !== index);
    const isRoundOver = missing.length === 0;
    round.missing = isRoundOver ? round.keys : missing;
    return { ...found, count: found.count + (isRoundOver ? 1 : 0), lastAt: at };
  }

  private countCycles({ key }: Step): void {
    for (let length = 1; length <= LONGEST_CYCLE; length++) {
      const [before, streak] = [this.steps.at(-length), this.cycles[length - 1]];
      this.cycles[length - 1] =
        before?.key === key
          ? { count: (streak?.count ?? 0) + 1, since: streak?.count ? streak.since : before.at }
          : { count: 0, since: 0 };
    }
  }

  private failingLoop(): Loop | null {
    for (const { key, count, since } of this.failures.values()) {
      const step = count >= FAILURES && this.steps.findLast((one) => one.key === key);
      if (step) return { kind: "failing", calls: [step.call], count, since, lastAt: step.at };
    }
    return null;
  }

  private repeatingLoop(lastAt: number): Loop | null {
    for (const [index, { count: matches, since }] of this.cycles.entries()) {
      const length = index + 1;
      const count = Math.floor(matches / length) + 1;
      if (count < (length === 1 ? REPEATS : CYCLE_REPEATS)) continue;
      const cycle = this.steps.slice(-length);
      const keys = cycle.map(({ key }) => key);
      this.round = { keys, missing: keys };
      return { kind: "repeating", calls: cycle.map(({ call }) => call).sort(), count, since, lastAt };
    }
    return null;
  }

  private reset(): void {
    this.steps = [];
    this.cycles = [];
    this.failures.clear();
    this.found = null;
  }
}
