import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { linesOf } from "@/lib/util/lines";
import type { Engine } from "./engine";

const RETRY_MS = 2000;

/** Calls `listener` with each container that ends, pauses or goes on. The regular look covers any gap. */
export function followEvents(engine: Engine, listener: (id: string) => void): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function follow(): Promise<void> {
    const filters = { type: ["container" as const], event: ["die", "pause", "unpause"] };
    const input = (await engine.call((docker) =>
      docker.getEvents({ filters, abortSignal: signal }),
    )) as Readable;
    for await (const line of linesOf(input)) listener(JSON.parse(line).Actor.ID);
  }

  void (async () => {
    while (!signal.aborted) {
      if (!engine.isMissing) await follow().catch(() => {});
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  })();
  return () => stopping.abort();
}
