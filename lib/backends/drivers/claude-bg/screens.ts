import type { Run } from "../contract";
import { renderLog } from "../streams/screen";
import { runClaude } from "./client";
import { ANY_SIZE, type Target } from "./terminal";

const FRESH_MS = 1500;

/** Reads screens with `claude logs`, which changes nothing in the session. Pages that watch one agent share a call. */
export class Screens {
  private readonly last = new Map<string, { at: number; screen: Promise<string | null> }>();

  async read({ runId }: Run, find: () => Promise<Target | null>): Promise<string | null> {
    const known = this.last.get(runId);
    if (known && performance.now() - known.at < FRESH_MS) return known.screen;
    const reading = async (): Promise<string | null> => {
      const target = await find();
      const log = target && (await runClaude(target.client, ["logs", target.id]).catch(() => null));
      // The daemon keeps no output of a session that has ended.
      return log ? renderLog(Buffer.from(log), ANY_SIZE.rows, ANY_SIZE) : (known?.screen ?? null);
    };
    const screen = reading().catch(() => null);
    this.last.set(runId, { at: performance.now(), screen });
    return screen;
  }

  forget({ runId }: Run): void {
    this.last.delete(runId);
  }
}
