import type { AgentRow } from "@/db/schema";
import type { Alive } from "@/lib/drivers/contract";
import type { Work } from "@/lib/git/work";
import { harnessNamed } from "@/lib/harnesses";
import { type Activity, BUSY_CPU_PERCENT, judgeActivity, RECENT_OUTPUT_MS } from "@/lib/harnesses/activity";
import { keepOnly } from "@/lib/util/collections";
import { lastLines } from "@/lib/util/terminal-text";

export interface Sample {
  at: string;
  cpuPercent: number;
  memoryBytes: number;
}

export interface Reading {
  activity: Activity;
  activitySince: string;
  /** What decided the activity. */
  evidence: string;
  /** When the backend last answered for this agent. */
  observedAt: string | null;
  /** Why it did not answer the last time. */
  trouble: string | null;
  lastOutput: string;
  cpuPercent: number;
  /** The last few values of `cpuPercent`, oldest first. */
  cpuTrend: number[];
  memoryBytes: number;
  processCount: number;
}

/** Lengths of time use the monotonic clock, so that a laptop waking up makes no agent look silent. */
interface Track {
  reading: Reading;
  samples: Sample[];
  screen: string | null;
  screenChangedAt: number;
  calmAt: number;
  lastSample: { at: number; cpuMs: number } | null;
}

const SAMPLE_INTERVAL_MS = 1900;
const SAMPLES_KEPT = 150;
const TREND_LENGTH = 15;

function newTrack(): Track {
  const reading: Reading = {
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
  const now = performance.now();
  // What is on screen at first sight may be old, so it does not count as recent output.
  return {
    reading,
    samples: [],
    screen: null,
    screenChangedAt: now - RECENT_OUTPUT_MS,
    calmAt: now,
    lastSample: null,
  };
}

function sample(track: Track, { cpuMs, memoryBytes }: Alive, now: number): void {
  const { lastSample, reading, samples } = track;
  if (lastSample && now - lastSample.at < SAMPLE_INTERVAL_MS) return;
  track.lastSample = { at: now, cpuMs };
  if (!lastSample) return;
  reading.cpuPercent = Math.max(0, Math.round((100 * (cpuMs - lastSample.cpuMs)) / (now - lastSample.at)));
  if (reading.cpuPercent < BUSY_CPU_PERCENT) track.calmAt = now;
  samples.push({ at: new Date().toISOString(), cpuPercent: reading.cpuPercent, memoryBytes });
  if (samples.length > SAMPLES_KEPT) samples.shift();
  reading.cpuTrend = samples.slice(-TREND_LENGTH).map(({ cpuPercent }) => cpuPercent);
}

function setActivity(reading: Reading, activity: Activity, evidence: string): void {
  if (activity !== reading.activity) reading.activitySince = new Date().toISOString();
  Object.assign(reading, { activity, evidence });
}

/** What was last observed. It changes every second, so it stays in memory and out of the tables. */
export class Vitals {
  /** By directory. */
  readonly work = new Map<string, Work>();
  /** By backend: why it did not answer the last time. */
  readonly trouble = new Map<string, string>();
  private readonly tracks = new Map<string, Track>();

  readingOf(agent: AgentRow): Reading | null {
    return this.tracks.get(agent.runId)?.reading ?? null;
  }

  samplesOf(agent: AgentRow): Sample[] {
    return this.tracks.get(agent.runId)?.samples ?? [];
  }

  screenOf(agent: AgentRow): string | null {
    return this.tracks.get(agent.runId)?.screen ?? null;
  }

  recordAlive(agent: AgentRow, observation: Alive, silenceLimitMs: number): void {
    const track = this.trackOf(agent);
    const { reading } = track;
    const { screen, memoryBytes, processCount } = observation;
    const now = performance.now();
    sample(track, observation, now);
    if (screen !== track.screen) reading.lastOutput = (lastLines(screen, 1)[0] ?? "").slice(0, 200);
    // A frozen agent cannot speak, so its silence does not count against it.
    if ((track.screen !== null && screen !== track.screen) || agent.frozen) track.screenChangedAt = now;
    track.screen = screen;
    Object.assign(reading, {
      memoryBytes,
      processCount,
      observedAt: new Date().toISOString(),
      trouble: null,
    });

    if (agent.frozen) {
      setActivity(reading, "unknown", "Its processes are stopped.");
      return;
    }
    const { activity, evidence } = judgeActivity(harnessNamed(agent.harness), {
      screen,
      quietMs: now - track.screenChangedAt,
      cpuPercent: reading.cpuPercent,
      busyMs: now - track.calmAt,
      silenceLimitMs,
    });
    setActivity(reading, activity, evidence);
  }

  recordUnknown(agent: AgentRow, cause: string): void {
    const { reading } = this.trackOf(agent);
    reading.trouble = cause;
    setActivity(reading, "unknown", `Its backend did not answer: ${cause}`);
  }

  keepOnly(runIds: string[]): void {
    keepOnly(this.tracks, runIds);
  }

  private trackOf({ runId }: AgentRow): Track {
    const track = this.tracks.get(runId) ?? newTrack();
    this.tracks.set(runId, track);
    return track;
  }
}
