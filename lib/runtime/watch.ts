import type { Alive } from "@/lib/backends/drivers/contract";
import {
  type Activity,
  BUSY_CPU_PERCENT,
  type Judgement,
  judgeActivity,
  RECENT_OUTPUT_MS,
} from "@/lib/backends/harnesses/activity";
import type { Harness, Signal, Site } from "@/lib/backends/harnesses/harness";
import { headlineOf } from "@/lib/backends/harnesses/screen";
import { siteOfProcesses } from "@/lib/backends/harnesses/site";
import { inspector } from "@/lib/backends/processes/inspector";
import type { VitalsView } from "@/lib/model/shapes/agents";
import type { Sample } from "@/lib/model/shapes/inspection";
import type { Question } from "@/lib/model/shapes/questions";
import type { Clock } from "@/lib/util/clock";
import { OpenQuestion } from "./open-question";

export interface Reading extends VitalsView {
  activity: Activity;
  /** A replica of an older version sends none. */
  question?: Question | null;
}

interface WatchOptions {
  harness: Harness;
  /** Finds the agent CLI that a generic program runs, if any. */
  recognise(command: string[]): Harness | undefined;
  /** It should be showing an input box. */
  isInteractive: boolean;
  isFrozen: boolean;
  startedAt: Date;
  silenceLimitMs: number;
}

const SAMPLE_INTERVAL_MS = 1900;
const SAMPLES_KEPT = 150;
const TREND_LENGTH = 15;
const SIGNAL_INTERVAL_MS = 3000;

/** A step that waits for an answer calls `awaitAnswer` at least this often. */
const AWAIT_EXPIRY_MS = 10_000;

/** Observes one run. Durations use the monotonic clock, so that agents do not look silent after a laptop wakes. */
export class Watch {
  readonly reading: Reading = {
    activity: "unknown",
    activitySince: new Date().toISOString(),
    evidence: "It has not been observed yet.",
    observedAt: null,
    trouble: null,
    lastOutput: "",
    cpuPercent: 0,
    cpuTrend: [],
    memoryBytes: 0,
    processCount: 0,
  };
  readonly samples: Sample[] = [];
  readonly question = new OpenQuestion(this.reading);
  screen: string | null = null;
  localProcesses: Alive["localProcesses"] = [];
  /** The agent CLI that has been seen among its processes, and where that runs. */
  cli: Harness | null = null;
  site: Site | null = null;
  signal: Signal | null = null;
  /** What its backend says that it has cost so far. */
  costUsd = 0;
  isTypedLoop = false;
  /** Text that Curfew pasted and did not send, and has yet to remove from the input box. */
  unsentText = "";

  private signOfLifeAt: number;
  private outputMark: number | undefined;
  private cpuIdleAt: number;
  private signalAt = Number.NEGATIVE_INFINITY;
  private searched = { at: Number.NEGATIVE_INFINITY, pids: new Set<number>() };
  private seenPids = new Set<number>();
  private lastSample: { at: number; cpuMs: number } | null = null;
  private report: { activity: Activity; at: number } | null = null;
  private awaiting: { since: number; renewedAt: number } | null = null;

  constructor(private readonly clock: Clock) {
    this.cpuIdleAt = clock.monotonicMs();
    // What is on screen at first sight may be old, so it does not count as recent output.
    this.signOfLifeAt = this.cpuIdleAt - RECENT_OUTPUT_MS;
  }

  recordHeartbeat(activity: Activity | undefined): void {
    this.signOfLifeAt = this.clock.monotonicMs();
    const latest = activity ?? this.report?.activity;
    if (latest) this.report = { activity: latest, at: this.signOfLifeAt };
  }

  /** From now on its silence counts as unresponsive, even if it looks idle. */
  awaitAnswer(): void {
    const now = this.clock.monotonicMs();
    this.awaiting = { since: now - this.askedMs(now), renewedAt: now };
  }

  /** Returns whether its CLI's own state was read too. */
  recordAlive(observation: Alive, terms: WatchOptions): boolean {
    const { screen, outputMark, memoryBytes, processCount } = observation;
    const { harness, isInteractive, isFrozen, silenceLimitMs } = terms;
    const now = this.clock.monotonicMs();
    const hasChanged = screen !== this.screen;
    this.sample(observation, now);
    if (hasChanged) this.reading.lastOutput = headlineOf(harness, screen ?? "");
    if (observation.task !== undefined) this.reading.lastOutput = observation.task;
    // An agent CLI may go on redrawing a screen on which nothing happens.
    const hasPrinted = hasChanged || (!isInteractive && outputMark !== this.outputMark);
    // A frozen agent cannot print, so its silence does not count.
    if ((hasPrinted && this.screen !== null) || isFrozen) this.signOfLifeAt = now;
    this.screen = screen;
    this.outputMark = outputMark;
    this.costUsd = observation.costUsd ?? 0;
    this.localProcesses = observation.localProcesses;
    this.isTypedLoop = observation.isTypedLoop ?? false;
    Object.assign(this.reading, {
      memoryBytes,
      processCount,
      observedAt: new Date().toISOString(),
      trouble: null,
    });
    const isDue = (hasChanged && harness.programs.length > 0) || now - this.signalAt > SIGNAL_INTERVAL_MS;
    const cli = isDue && (harness.programs.length > 0 ? harness : (this.cli ?? this.findCli(terms, now)));
    if (cli) this.readSignal(cli, terms.startedAt);

    const signs = {
      claim: this.claim(harness, now, silenceLimitMs) ?? observation.reported ?? null,
      cursorLine: screen?.split("\n")[observation.cursorRow ?? -1],
      quietMs: now - this.signOfLifeAt,
      askedMs: this.askedMs(now),
      cpuPercent: this.reading.cpuPercent,
      busyMs: now - this.cpuIdleAt,
    };
    const frozen: Judgement = { activity: "unknown", evidence: "Its processes are stopped." };
    this.conclude(
      isFrozen ? frozen : judgeActivity(harness, { ...signs, screen, isInteractive, silenceLimitMs }),
    );
    if (this.reading.activity === "waiting") this.question.see(this.cli ?? harness, screen);
    return Boolean(cli);
  }

  /** Copies another replica's reading. If this replica takes over, the agent's silence counts only from then. */
  mirror(reading: Reading): void {
    Object.assign(this.reading, reading);
    this.cpuIdleAt = this.clock.monotonicMs();
    this.signOfLifeAt = this.cpuIdleAt - RECENT_OUTPUT_MS;
  }

  recordUnknown(cause: string): void {
    this.reading.trouble = cause;
    // Time while it cannot be observed does not count as silence.
    this.signOfLifeAt = Math.max(this.signOfLifeAt, this.clock.monotonicMs() - RECENT_OUTPUT_MS);
    this.conclude({ activity: "unknown", evidence: `Its backend did not answer: ${cause}` });
  }

  private askedMs(now: number): number {
    return this.awaiting && now - this.awaiting.renewedAt < AWAIT_EXPIRY_MS ? now - this.awaiting.since : 0;
  }

  /** A report of "working" lasts until the next report, so that silence after it is noticed. Other reports expire. */
  private claim(harness: Harness, now: number, silenceLimitMs: number): Judgement | null {
    const { report, signal } = this;
    const isReportCurrent = report && (report.activity === "working" || now - report.at < silenceLimitMs);
    // The CLI's state is ignored if a generic program runs that CLI, since the program may be doing other things.
    if (signal?.activity && harness === this.cli)
      return { activity: signal.activity, evidence: signal.evidence };
    return isReportCurrent
      ? { activity: report.activity, evidence: `It reported that it is ${report.activity}.` }
      : null;
  }

  /** Only processes that are new are read, and those twice, since a script may become the CLI by `exec`. */
  private findCli({ recognise }: WatchOptions, now: number): Harness | undefined {
    if (now - this.searched.at < SIGNAL_INTERVAL_MS) return undefined;
    const pids = this.localProcesses.map(({ pid }) => pid);
    const unread = pids.filter((pid) => !this.searched.pids.has(pid));
    this.searched = { at: now, pids: new Set(pids.filter((pid) => this.seenPids.has(pid))) };
    this.seenPids = new Set(pids);
    if (unread.length === 0) return undefined;
    return [...inspector().commandLines(unread).values()].map(recognise).find(Boolean);
  }

  readSignal(cli: Harness, startedAt: Date): void {
    this.signalAt = this.clock.monotonicMs();
    try {
      this.site = siteOfProcesses(cli, this.localProcesses, startedAt.getTime()) ?? this.site;
      if (this.site) this.cli = cli;
      this.signal = (this.site && cli.readSignal?.(this.site, this.screen)) ?? null;
    } catch {
      // The CLI's files are undocumented. If they cannot be read, its screen decides.
      this.signal = null;
    }
  }

  private sample({ cpuMs, memoryBytes }: Alive, now: number): void {
    const { lastSample, reading, samples } = this;
    if (lastSample && now - lastSample.at < SAMPLE_INTERVAL_MS) return;
    this.lastSample = { at: now, cpuMs };
    if (!lastSample) return;
    reading.cpuPercent = Math.max(0, Math.round((100 * (cpuMs - lastSample.cpuMs)) / (now - lastSample.at)));
    if (reading.cpuPercent < BUSY_CPU_PERCENT) this.cpuIdleAt = now;
    samples.push({ at: new Date().toISOString(), cpuPercent: reading.cpuPercent, memoryBytes });
    if (samples.length > SAMPLES_KEPT) samples.shift();
    reading.cpuTrend = samples.slice(-TREND_LENGTH).map(({ cpuPercent }) => cpuPercent);
  }

  private conclude({ activity, evidence }: Judgement): void {
    if (activity !== this.reading.activity) this.reading.activitySince = new Date().toISOString();
    if (activity !== "waiting") this.question.close();
    Object.assign(this.reading, { activity, evidence });
  }
}
