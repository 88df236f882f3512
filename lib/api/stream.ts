import { authorize } from "@/lib/model/authorize";
import { HEARTBEAT_MS } from "@/lib/model/heartbeat";
import { TOPICS } from "@/lib/model/topics";
import type { Context } from "@/lib/runtime/runtime";
import { lastSeq } from "@/lib/store/log/head";
import { noticeFor } from "@/lib/use-cases/settings/audience";
import { repeat } from "@/lib/util/repeat";
import { authenticateReader, EVENTS_PER_READ, joinReaders, readEventsAfter } from "./stream-readers";

/** The shared beat sets the pace. A reader's own timer only has to be slower. */
const OWN_TIMER_MS = 10 * HEARTBEAT_MS;

/** Messages that may wait for a slow reader. Past this the stream pauses, so memory stays bounded. */
const BACKLOG = 500;

/**
 * Server-sent events: `change` names what to refetch, `log` carries each new lifecycle event, `notice` is a
 * notification for this caller, and `ping` is a keep-alive. A reader that sends Last-Event-ID gets the events it
 * missed.
 */
export async function openEventStream(ctx: Context, request: Request): Promise<Response> {
  authorize(ctx, "read the log");
  const { runtime } = ctx;
  const resumeFrom = request.headers.get("last-event-id") ?? "";
  let sentSeq = /^\d{1,15}$/.test(resumeFrom) ? Number(resumeFrom) : await lastSeq(runtime.db);
  let caller = ctx;
  let isStalled = false;
  let resume = (): void => {};
  let detach = (): void => {};
  let onBeat = (): void => {};
  const leave = joinReaders(ctx, () => onBeat());

  function start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    let isOpen = true;
    const hasRoom = (): boolean => isOpen && (controller.desiredSize ?? 0) > 0;
    const send = (event: string, data: unknown, id = ""): void => {
      if (hasRoom())
        controller.enqueue(
          Buffer.from(`${id && `id: ${id}\n`}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`),
        );
    };
    const close = (): void => {
      if (isOpen) controller.close();
      detach();
    };

    async function sendNewEvents(): Promise<void> {
      const events = hasRoom() ? await readEventsAfter(runtime, sentSeq) : [];
      if (events.some(({ type }) => /^(user|token|session|password|invitation)\./.test(type)))
        await checkCaller();
      for (const event of events) {
        if (!hasRoom()) break;
        send("log", event, String(event.seq));
        const notice = noticeFor(caller, event);
        if (notice) send("notice", notice);
        sentSeq = event.seq;
      }
      isStalled = !hasRoom();
      if (events.length === EVENTS_PER_READ) void runtime.rightOfWay.giveWay().then(log.now);
    }

    /**
     * Throws, and so closes the stream, once the caller is removed or signed out, or their token is no longer valid.
     */
    async function checkCaller(): Promise<void> {
      caller = await authenticateReader(runtime, request.headers);
    }

    async function beat(): Promise<void> {
      await checkCaller();
      send("ping", {});
    }

    const log = repeat(sendNewEvents, OWN_TIMER_MS, close);
    const heartbeat = repeat(beat, OWN_TIMER_MS, close);
    onBeat = () => {
      void log.now();
      void heartbeat.now();
    };
    const unsubscribe = runtime.changes.subscribe({
      onChange(topics) {
        send("change", { topics });
        if (topics.includes("records")) void log.now();
      },
      onClose: close,
      position: () => sentSeq,
    });
    detach = () => {
      isOpen = false;
      leave();
      unsubscribe();
      void log.stop();
      void heartbeat.stop();
    };
    resume = () => {
      if (!isStalled || (controller.desiredSize ?? 0) < BACKLOG / 2) return;
      isStalled = false;
      // Changes were dropped while the stream was full, so ask for a refetch of everything.
      send("change", { topics: TOPICS });
      void log.now();
    };
    request.signal.addEventListener("abort", close);
    // One that hung up before now must not keep its place among the readers.
    if (request.signal.aborted) close();
    // Send a first chunk at once, or the response headers are held back.
    send("ping", {});
    void log.now();
  }

  return new Response(
    new ReadableStream({ start, pull: () => resume(), cancel: () => detach() }, { highWaterMark: BACKLOG }),
    {
      headers: {
        "Content-Type": "text/event-stream",
        "Cache-Control": "no-store, no-transform",
        "X-Accel-Buffering": "no",
      },
    },
  );
}
