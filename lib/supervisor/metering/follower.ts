import type { AgentRow } from "@/db/schema";
import type { Cursor, TranscriptFile } from "@/lib/backends/harnesses/records/entries";
import type { TranscriptSource } from "@/lib/lifecycle/runs/transcripts";
import type { Meter } from "@/lib/runtime/meters/meter";
import type { Runtime } from "@/lib/runtime/runtime";
import { findCursors } from "@/lib/store/spend";
import { keyBy } from "@/lib/util/collections";

interface Followed {
  cursor: Cursor;
  /** Its size when it was last read to the end. Null until then. */
  size: number | null;
  /** What was counted before is read once more, without counting, for the task and the alerts. */
  review: { cursor: Cursor; mayChangeTask: boolean } | null;
}

const REVIEW_BYTES = 2 ** 20;

/** A subagent that has been still for longer has nothing to say about the present. */
const REVIEW_AGE_MS = 3_600_000;

const START: Cursor = { offset: 0, memory: {} };

/** Reads what is appended to one agent's transcripts into its meter. */
export class Follower {
  private readonly files = new Map<string, Followed>();

  constructor(
    private readonly runtime: Runtime,
    private readonly meter: Meter,
  ) {}

  /** Reads one slice of each file that has grown. Returns whether more is waiting. */
  async read(
    agent: AgentRow,
    source: TranscriptSource,
    harness: string,
    conversationFile: string,
  ): Promise<boolean> {
    const listed = await source.list(harness, conversationFile);
    await this.open(
      agent,
      source,
      listed.filter(({ file }) => !this.files.has(file)),
    );
    let hasMore = false;
    for (const one of listed) {
      const followed = this.files.get(one.file) as Followed;
      if (followed.size === one.size) continue;
      if (followed.size === null) await this.runtime.rightOfWay.giveWay();
      // It was rewritten. What was counted is known by its ids.
      if (one.size < followed.cursor.offset)
        Object.assign(followed, { cursor: START, size: null, review: null });
      if (followed.review) await this.review(source, harness, one, followed);
      if (!followed.review) await this.advance(source, harness, one, followed);
      hasMore ||= followed.size !== one.size;
    }
    if (!hasMore) await this.countUnrecorded(source, harness, listed);
    return hasMore;
  }

  /** Lets go of the files of conversations that are no longer followed. */
  forget(file: string): void {
    this.files.delete(file);
  }

  private async open(agent: AgentRow, { place }: TranscriptSource, fresh: TranscriptFile[]): Promise<void> {
    if (fresh.length === 0) return;
    const idOf = (file: string): string => `${place}:${file}`;
    const stored = keyBy(
      await findCursors(
        this.runtime.db,
        fresh.map(({ file }) => idOf(file)),
      ),
      ({ id }) => id,
    );
    for (const { file, subagent, modifiedAt } of fresh) {
      const row = this.meter.unsaved.cursors.get(idOf(file)) ?? stored.get(idOf(file));
      // Its task may be anywhere in a conversation that it has taken over.
      const isTakenOver = !subagent && row?.agentId !== agent.id;
      const offset = isTakenOver ? 0 : Math.max(0, (row?.offset ?? 0) - REVIEW_BYTES);
      const isOfUse = row && (!subagent || Date.now() - modifiedAt < REVIEW_AGE_MS);
      this.files.set(file, {
        cursor: row ? { offset: row.offset, memory: row.memory } : START,
        size: null,
        review: isOfUse ? { cursor: { offset, memory: {} }, mayChangeTask: isTakenOver } : null,
      });
    }
  }

  private async review(
    source: TranscriptSource,
    harness: string,
    { file, subagent }: TranscriptFile,
    followed: Followed,
  ): Promise<void> {
    const { review } = followed;
    if (!review) return;
    const { entries, cursor, isAtEnd } = await source.read(
      harness,
      file,
      review.cursor,
      followed.cursor.offset,
    );
    for (const entry of entries) this.meter.see(entry, subagent, review);
    for (const entry of entries.filter((one) => one.kind === "usage").slice(-5))
      this.runtime.meters.recall(entry);
    followed.review = isAtEnd ? null : { ...review, cursor };
  }

  private async advance(
    source: TranscriptSource,
    harness: string,
    { file, subagent, size }: TranscriptFile,
    followed: Followed,
  ): Promise<void> {
    const { meter } = this;
    const { meters } = this.runtime;
    const { entries, cursor, isAtEnd } = await source.read(harness, file, followed.cursor);
    if (cursor.offset !== followed.cursor.offset)
      await meters.exclusively(async () => {
        const usages = entries.filter((entry) => entry.kind === "usage");
        await meters.count(meter, usages, { mayBeCopies: followed.size === null });
        for (const entry of entries) meter.see(entry, subagent, { mayChangeTask: true });
        this.moveCursor(source, file, cursor);
      });
    if (isAtEnd) followed.size = size;
  }

  private async countUnrecorded(
    source: TranscriptSource,
    harness: string,
    listed: TranscriptFile[],
  ): Promise<void> {
    const { meters, harnesses } = this.runtime;
    const [own, ...subagents] = listed;
    if (!own || own.subagent) return;
    const cursorOf = ({ file }: TranscriptFile): Cursor => (this.files.get(file) as Followed).cursor;
    const { offset, memory } = cursorOf(own);
    const found = harnesses.of({ harness }).records?.unrecorded?.(
      memory,
      subagents.map((one) => cursorOf(one).memory),
    );
    if (found)
      await meters.exclusively(async () => {
        const usages = found.usages.map((usage) => ({ ...usage, at: Math.floor(own.modifiedAt) }));
        await meters.count(this.meter, usages, { mayBeCopies: true });
        this.moveCursor(source, own.file, { offset, memory: found.memory });
      });
  }

  private moveCursor({ place }: TranscriptSource, file: string, cursor: Cursor): void {
    const { agentId, unsaved } = this.meter;
    const id = `${place}:${file}`;
    unsaved.cursors.set(id, { id, agentId, ...cursor });
    unsaved.isChanged = true;
    (this.files.get(file) as Followed).cursor = cursor;
  }
}
