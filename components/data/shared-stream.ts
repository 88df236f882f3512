import type { Topic } from "@/lib/model/topics";
import { showNotice } from "./notifications";
import { apiUrl } from "./read";

/** A `change` carries topics, a `ping` none. */
type StreamMessage = { topics: Topic[] } | { lost: true };

const NAME = "curfew-stream";
const RECONNECT_MS = 1000;

/** A connection that says nothing for this long is dead, even if nobody closed it. */
const DEAD_AFTER_MS = 15_000;

function connect(deliver: (message: StreamMessage) => void, signal: AbortSignal): void {
  if (signal.aborted) return;
  const source = new EventSource(apiUrl("GET /events"));
  let timer = setTimeout(reconnect, DEAD_AFTER_MS);

  function close(): void {
    clearTimeout(timer);
    source.close();
    signal.removeEventListener("abort", close);
  }
  function reconnect(): void {
    close();
    setTimeout(() => connect(deliver, signal), RECONNECT_MS);
  }
  function handleMessage(event: MessageEvent<string>): void {
    clearTimeout(timer);
    timer = setTimeout(reconnect, DEAD_AFTER_MS);
    deliver({ topics: JSON.parse(event.data).topics ?? [] });
  }

  source.addEventListener("ping", handleMessage);
  source.addEventListener("change", handleMessage);
  source.addEventListener("notice", (event) => showNotice(JSON.parse(event.data)));
  source.addEventListener("error", () => {
    deliver({ lost: true });
    reconnect();
  });
  signal.addEventListener("abort", close);
}

/** Without Web Locks, as on plain HTTP on a non-loopback host, only a visible tab keeps a stream. */
function connectWhileVisible(deliver: (message: StreamMessage) => void, signal: AbortSignal): void {
  let visit = new AbortController();
  const update = (): void => {
    visit.abort();
    visit = new AbortController();
    if (!document.hidden && !signal.aborted) connect(deliver, visit.signal);
  };
  document.addEventListener("visibilitychange", update, { signal });
  signal.addEventListener("abort", update);
  update();
}

/**
 * A browser allows six connections to a host, and streams that used them all would block a kill. So one tab holds a
 * lock and the stream, and relays to the others. Returns a function that stops listening.
 */
export function listenToStream(onMessage: (message: StreamMessage) => void): () => void {
  const controller = new AbortController();
  const { signal } = controller;
  if (!navigator.locks) {
    connectWhileVisible(onMessage, signal);
    return () => controller.abort();
  }

  const channel = new BroadcastChannel(NAME);
  channel.onmessage = (event) => onMessage(event.data);
  const lead = (): Promise<unknown> => {
    connect((message) => {
      onMessage(message);
      channel.postMessage(message);
    }, signal);
    return new Promise((resolve) =>
      signal.aborted ? resolve(null) : signal.addEventListener("abort", resolve),
    );
  };
  // It rejects only when this tab stops waiting for the lock.
  navigator.locks.request(NAME, { signal }, lead).catch(() => {});
  return () => {
    controller.abort();
    channel.close();
  };
}
