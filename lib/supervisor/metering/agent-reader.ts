import type { AgentRow } from "@/db/schema";
import type { Conversation, Harness } from "@/lib/backends/harnesses/harness";
import { NO_TOKENS } from "@/lib/backends/harnesses/records/entries";
import { activityOf, driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import {
  type KnownConversation,
  recordingCliOf,
  type TranscriptSource,
  transcriptsOf,
} from "@/lib/lifecycle/runs/transcripts";
import { isLive } from "@/lib/model/phases";
import type { Meter } from "@/lib/runtime/meters/meter";
import type { Runtime } from "@/lib/runtime/runtime";
import { Follower } from "./follower";
import { roundsOf, usedBy } from "./unnamed-conversations";

const LOCATE_MS = 900;

/** A subagent may go on writing for a moment to a conversation that its agent has left. */
const LEFT_FOLLOWED_MS = 60_000;

/** Finds one agent's conversations, and has them read. */
export class AgentReader {
  private readonly follower: Follower;
  /** By file, oldest first: the conversations that are followed, and when the agent left each. */
  private readonly followed = new Map<string, KnownConversation & { leftAt: number | null }>();
  private locatedAt = Number.NEGATIVE_INFINITY;
  private readonly aloneSince = { at: 0 };
  private screen: string | null = null;

  constructor(
    private readonly runtime: Runtime,
    readonly meter: Meter,
  ) {
    this.follower = new Follower(runtime, meter);
    const last = meter.metered.conversations.at(-1);
    if (last) this.followed.set(last.file, { ...last, leftAt: null });
  }

  /** Returns whether more is waiting. */
  async read(agent: AgentRow): Promise<boolean> {
    const { runtime } = this;
    const source = transcriptsOf(runtime, agent);
    const cli = recordingCliOf(runtime, agent);
    this.meter.enterRun(agent);
    if (cli && isLive(agent)) this.readScreen(agent, cli);
    if (isLive(agent)) await this.countBackendCost(agent);
    if (!source) return false;
    if (cli) await this.locate(agent, source, cli);
    for (const { file, harness, leftAt } of this.followed.values()) {
      // One at a time and in order, so that the latest prompt is the last to be seen.
      if (await this.follower.read(agent, source, harness, file)) return true;
      if (leftAt === null || performance.now() - leftAt < LEFT_FOLLOWED_MS) continue;
      this.followed.delete(file);
      this.follower.forget(file);
    }
    if (cli?.records?.lacksTurnEnds && activityOf(runtime, agent) === "idle")
      this.meter.finder.see({ kind: "turn-end", at: Date.now() }, null);
    return false;
  }

  /** A backend gives a running total, so only its growth is counted. */
  private async countBackendCost(agent: AgentRow): Promise<void> {
    const total = this.runtime.vitals.of(agent).costUsd;
    const costUsd = total - (this.meter.metered.usage[""]?.costUsd ?? 0);
    if (costUsd > 1e-9)
      await this.runtime.meters.report(agent, {
        id: `${agent.id} total ${total}`,
        model: null,
        tokens: NO_TOKENS,
        costUsd,
      });
  }

  private readScreen(agent: AgentRow, { records }: Harness): void {
    const { screen } = this.runtime.vitals.of(agent);
    if (screen === this.screen) return;
    this.screen = screen;
    const now = Date.now();
    this.meter.finder.seeScreen((screen && records?.errorOnScreen?.(screen, now)) || null, now);
  }

  private async locate(agent: AgentRow, source: TranscriptSource, cli: Harness): Promise<void> {
    const { runtime, meter } = this;
    const now = performance.now();
    if (isLive(agent) && now - this.locatedAt < LOCATE_MS) return;
    this.locatedAt = now;
    const { isLocal } = driverOf(runtime, agent);
    if (isLocal && cli.records?.usedIn) {
      const used = await usedBy(runtime, agent, cli, this.aloneSince);
      const isNew = ({ file }: Conversation): boolean =>
        !meter.metered.conversations.some((one) => one.file === file);
      for (const one of [...used.filter(isNew), ...used.slice(-1)]) this.enter(one, cli);
      return;
    }
    const signal = isLive(agent) ? runtime.vitals.of(agent).signal : null;
    const { id, file = null } = signal?.conversation ?? agent.conversation ?? {};
    const isKnown = meter.metered.conversations.findLast((one) => one.id === id);
    const isOwnCli = runtime.harnesses.of(agent) === cli;
    const mayRepeat =
      runtime.vitals.of(agent).isTypedLoop || !runtime.harnesses.knownClis().isAgentCli(agent.command);
    // Until a round is caught running, a script or a loop is taken to run one-off rounds.
    const hasRounds = isLocal && (!isOwnCli || !(agent.cliState?.isInteractive ?? !mayRepeat));
    if (hasRounds) for (const round of await roundsOf(runtime, agent, cli, meter)) this.enter(round, cli);
    // A script's earlier round must not become its latest again.
    if (isLocal && isKnown && (hasRounds || this.followed.get(isKnown.file)?.leftAt === null)) return;
    // Another machine says by itself which conversation is open. The stored one may have been left long ago.
    const sought = id && (isLocal || !isKnown) ? { id, file } : null;
    for (const found of await source.locate(runOf(agent), cli.name, sought)) this.enter(found, cli);
  }

  private enter({ id, file }: Conversation, { name: harness }: Harness): void {
    if (!file || this.followed.get(file)?.leftAt === null) return;
    for (const other of this.followed.values()) other.leftAt ??= performance.now();
    this.followed.delete(file);
    this.followed.set(file, { id, file, harness, leftAt: null });
    this.meter.enterConversation({ id, file, harness });
  }
}
