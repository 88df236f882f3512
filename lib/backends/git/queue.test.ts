import { afterEach, expect, test, vi } from "vitest";
import { inGitQueue, PLACES, type Purpose } from "./queue";

afterEach(() => void vi.useRealTimers());

test("calls are bounded, a stop passes the others, slow ones make room, and an aborted one never starts", async () => {
  vi.useFakeTimers();
  const started = { stop: 0, background: 0, reading: 0 };
  const abort = new AbortController();
  let finish = () => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const calls = (["background", "reading", "stop"] as Purpose[]).flatMap((purpose) =>
    Array.from({ length: 100 }, () =>
      inGitQueue(purpose, AbortSignal.any([abort.signal]), () => {
        started[purpose]++;
        return finished;
      }),
    ),
  );
  const places = (kind) => Object.fromEntries(Object.entries(PLACES).map(([name, of]) => [name, of[kind]]));
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toEqual(places("quick"));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started).toEqual(places("all"));
  abort.abort();
  finish();
  await Promise.allSettled(calls);
  expect(started).toEqual(places("all"));
  expect(await inGitQueue("stop", new AbortController().signal, async () => "free")).toBe("free");
});
