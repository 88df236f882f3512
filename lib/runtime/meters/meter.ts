import type { AgentRow, SpendRow, TranscriptCursorRow } from "@/db/schema";
import type { Metered, ModelUsage, UsageByModel } from "@/db/types";
import type { Entry, Subagent } from "@/lib/backends/harnesses/records/entries";
import type { PlanWindowView, SubagentView } from "@/lib/model/shapes/spend";
import { taskAfter } from "@/lib/model/task";
import { AlertFinder, type RaisedAlert } from "./alerts";

/** What is known of an agent from its conversations and its reports. */
export interface MeterReading {
  usage: UsageByModel;
  costUsdPerHour: number;
  model: string | null;
  task: string | null;
  alerts: RaisedAlert[];
  planWindows: PlanWindowView[];
  subagents: SubagentView[];
  /** Its turn ended with a reply, and it has had no prompt since. */
  finished?: { at: number; lastWords: string } | undefined;
}

export const QUARTER_MS = 900_000;
const RATE_WINDOW_MS = 300_000;
const RATE_STEP_MS = 10_000;

/** One response in the first seconds would otherwise show as a huge rate. */
const SHORTEST_RATE_MS = 60_000;

const MAX_CONVERSATIONS = 200;
const MAX_LAST_WORDS = 300;

/** From the best known to the least. A sum is only as good as its worst part. */
const BASES: ModelUsage["basis"][] = ["reported", "list", "estimate"];

function added<Sum extends ModelUsage>(sum: Sum, more: ModelUsage): Sum {
  const isPartlyPriced = sum.basis !== more.basis && [sum.basis, more.basis].includes("none");
  return {
    ...sum,
    inputTokens: sum.inputTokens + more.inputTokens,
    outputTokens: sum.outputTokens + more.outputTokens,
    cacheReadTokens: sum.cacheReadTokens + more.cacheReadTokens,
    cacheWriteTokens: sum.cacheWriteTokens + more.cacheWriteTokens,
    costUsd: sum.costUsd + more.costUsd,
    basis: isPartlyPriced
      ? "estimate"
      : BASES.indexOf(more.basis) > BASES.indexOf(sum.basis)
        ? more.basis
        : sum.basis,
  };
}

/** One agent's totals, with the part that has not been stored yet. */
export class Meter {
  readonly metered: Metered;
  task: string | null;
  /** Waiting to be stored, all in one transaction. */
  readonly unsaved = {
    isChanged: false,
    hasNewTask: false,
    rows: new Map<string, SpendRow>(),
    cursors: new Map<string, TranscriptCursorRow>(),
    hashes: new Set<number>(),
  };
  finder = new AlertFinder();
  workspace = "";
  private run = { id: "", since: 0 };
  private modelAt = 0;
  /** The end of its latest reply. Empty once anything has followed that. */
  private lastWords = "";
  /** Cost, by the start of each step of the rate's window. */
  private readonly recentCost = new Map<number, number>();
  private firstUseAt = Number.POSITIVE_INFINITY;

  constructor(
    readonly agentId: string,
    { metered, askedTask }: Pick<AgentRow, "metered" | "askedTask">,
  ) {
    this.metered = metered ?? { usage: {}, model: null, conversations: [] };
    this.task = askedTask;
  }

  /** An earlier run's trouble is not this one's. An adopted agent's first run began before Curfew saw it. */
  enterRun({ runId, runStartedAt, createdAt, adopted, workspace }: AgentRow): void {
    this.workspace = workspace;
    if (this.run.id === runId) return;
    const isFoundRunning = adopted && runStartedAt.getTime() - createdAt.getTime() < 1000;
    this.run = { id: runId, since: isFoundRunning ? 0 : runStartedAt.getTime() };
    this.finder = new AlertFinder();
  }

  /** Makes this its latest conversation. */
  enterConversation(conversation: Metered["conversations"][number]): void {
    const { metered } = this;
    if (metered.conversations.at(-1)?.file === conversation.file) return;
    const others = metered.conversations.filter(({ file }) => file !== conversation.file);
    metered.conversations = [...others, conversation].slice(-MAX_CONVERSATIONS);
    this.unsaved.isChanged = true;
  }

  /** Takes note of everything but the tokens. */
  see(entry: Entry, subagent: Subagent | null, { mayChangeTask }: { mayChangeTask: boolean }): void {
    if (entry.at >= this.run.since) this.finder.see(entry, subagent);
    if (subagent) return;
    this.followTurn(entry);
    if (entry.kind === "usage" && entry.model && entry.at >= this.modelAt) {
      this.metered.model = entry.model;
      this.modelAt = entry.at;
    }
    const task = entry.kind === "prompt" && mayChangeTask ? taskAfter(this.task, entry.text) : this.task;
    if (task !== this.task) Object.assign(this.unsaved, { isChanged: true, hasNewTask: true });
    this.task = task;
  }

  add(model: string, used: ModelUsage, at: number, now: number): void {
    const { usage } = this.metered;
    usage[model] = Object.hasOwn(usage, model) ? added(usage[model] as ModelUsage, used) : used;
    const quarter = at - (at % QUARTER_MS);
    const key = `${quarter} ${used.basis} ${model}`;
    const row = this.unsaved.rows.get(key);
    this.unsaved.rows.set(
      key,
      row ? added(row, used) : { agentId: this.agentId, at: new Date(quarter), model, ...used },
    );
    this.unsaved.isChanged = true;
    this.firstUseAt = Math.min(this.firstUseAt, at);
    const step = at - (at % RATE_STEP_MS);
    if (now - at < RATE_WINDOW_MS) this.recentCost.set(step, (this.recentCost.get(step) ?? 0) + used.costUsd);
  }

  forgetTask(): void {
    this.task = null;
  }

  markSaved(): void {
    const { unsaved } = this;
    Object.assign(unsaved, { isChanged: false, hasNewTask: false });
    for (const saved of [unsaved.rows, unsaved.cursors, unsaved.hashes]) saved.clear();
  }

  reading(now: number, isFrozen: boolean): MeterReading {
    const { finder, metered, task } = this;
    return {
      usage: metered.usage,
      costUsdPerHour: this.costPerHour(now),
      model: metered.model,
      task,
      alerts: finder.alerts(now, isFrozen),
      planWindows: finder.planWindows(now),
      subagents: finder.subagents(now, isFrozen),
      finished: metered.finishedAt ? { at: metered.finishedAt, lastWords: this.lastWords } : undefined,
    };
  }

  private followTurn(entry: Entry): void {
    const { metered } = this;
    const before = metered.finishedAt;
    if (entry.kind === "reply") {
      const paragraphs = entry.text.trim().split(/\n\s*\n/);
      this.lastWords = (paragraphs.at(-1) ?? "").replace(/\s+/g, " ").slice(0, MAX_LAST_WORDS);
      // Some CLIs record no end of a turn. A reply counts as one only while the agent is idle.
      metered.finishedAt = entry.at;
    } else if (entry.kind === "prompt" || entry.kind === "call" || entry.kind === "error") {
      this.lastWords = "";
      metered.finishedAt = undefined;
    }
    this.unsaved.isChanged ||= before !== metered.finishedAt;
  }

  private costPerHour(now: number): number {
    let cost = 0;
    for (const [step, amount] of this.recentCost)
      if (now - step > RATE_WINDOW_MS) this.recentCost.delete(step);
      else cost += amount;
    const spanMs = Math.max(SHORTEST_RATE_MS, Math.min(RATE_WINDOW_MS, now - this.firstUseAt));
    return Math.round((cost / spanMs) * 3_600_000 * 100) / 100;
  }
}
