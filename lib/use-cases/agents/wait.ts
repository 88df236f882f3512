import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { recordingCliOf } from "@/lib/lifecycle/runs/transcripts";
import { authorize } from "@/lib/model/authorize";
import { hasEnded, isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { lastMessageMovedAt } from "@/lib/store/messages";
import { duration } from "@/lib/util/duration";
import { parseInput } from "@/lib/util/parse";
import { pollUntil } from "@/lib/util/wait";
import { requireVisibleAgent } from "./list";
import { viewOneAgent } from "./view";

/** Shorter than the time after which clients and proxies give up. */
const LONGEST_WAIT_MS = 45_000;

/** A CLI looks idle for a moment after a message, and its last words are read a moment after it has gone. */
const SETTLE_MS = 1500;

export const waitSchema = z.object({
  for: z
    .enum(["idle", "ended"])
    .default("idle")
    .describe("`idle` is also met by an agent that has ended or is asleep."),
  timeout: duration
    .refine((ms) => ms <= LONGEST_WAIT_MS, "must be at most 45s: ask again to wait longer")
    .prefault("30s"),
});

interface Stored {
  revision: number;
  agent: AgentRow;
  /** Infinity while a message is on its way to it. */
  toldAt: number;
}

function isReadToEnd(runtime: Runtime, agent: AgentRow): boolean {
  if (!recordingCliOf(runtime, agent) && !agent.metered) return true;
  return agent.metered?.finishedRun === agent.runId || Date.now() - Number(agent.endedAt) > SETTLE_MS;
}

function isAtRest(runtime: Runtime, { agent, toldAt }: Stored): boolean {
  const reading = runtime.vitals.readingOf(agent);
  if (!reading?.observedAt || activityOf(runtime, agent) !== "idle") return false;
  if (meterReadingOf(runtime, agent).subagents.some(({ isWorking }) => isWorking)) return false;
  return Date.parse(reading.observedAt) - Math.max(toldAt, Date.parse(reading.activitySince)) >= SETTLE_MS;
}

function isMet(runtime: Runtime, stored: Stored, wanted: "idle" | "ended"): boolean {
  const { agent } = stored;
  if (hasEnded(agent)) return isReadToEnd(runtime, agent);
  if (wanted === "ended") return false;
  return isLive(agent) ? isAtRest(runtime, stored) : agent.phase === "hibernated";
}

export async function waitForAgent(
  ctx: Context,
  id: string,
  input: unknown,
  signal: AbortSignal,
): Promise<{ agent: AgentView; isMet: boolean }> {
  authorize(ctx, "list agents");
  const { runtime } = ctx;
  const { db, changes } = runtime;
  const { for: wanted, timeout } = parseInput(waitSchema, input);
  const first = await requireVisibleAgent(ctx, `id:${id}`, {});
  let stored: Stored = { revision: -1, agent: first, toldAt: 0 };

  async function look(): Promise<boolean> {
    const { revision } = changes;
    if (stored.revision !== revision)
      stored = { revision, agent: await getAgent(db, id), toldAt: await lastMessageMovedAt(db, id) };
    return signal.aborted || isMet(runtime, stored, wanted);
  }
  await pollUntil(look, { timeoutMs: timeout });
  return { agent: await viewOneAgent(runtime, stored.agent), isMet: isMet(runtime, stored, wanted) };
}
