import { type Query, type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { HEARTBEAT_MS } from "@/lib/model/heartbeat";
import { TOPICS, type Topic } from "@/lib/model/topics";
import { listenToStream } from "./shared-stream";

/** `silent` is a stream that is open but delivers nothing, as behind a proxy that buffers. */
export type Connection = "connecting" | "live" | "lost" | "silent";

const SILENCE_MS = 2.5 * HEARTBEAT_MS;
export const POLL_MS = 2000;

/**
 * Refetches the queries that a topic made stale. A fetch in flight is not cancelled, which would starve a slow one. It
 * may predate the change, so another follows it.
 */
function refresher(client: QueryClient): { refresh(topics: readonly Topic[]): void; stop(): void } {
  const cache = client.getQueryCache();
  const queued = new Set<Query>();
  const invalidate = ({ queryKey }: Query): void =>
    void client.invalidateQueries({
      queryKey,
      exact: true,
      refetchType: document.hidden ? "none" : "active",
    });
  return {
    refresh(topics) {
      const isAffected = (query: Query): boolean =>
        topics.some((topic) => (query.meta?.topics as Topic[] | undefined)?.includes(topic));
      for (const query of cache.findAll({ predicate: isAffected })) {
        if (query.state.fetchStatus === "fetching") queued.add(query);
        else invalidate(query);
      }
    },
    stop: cache.subscribe(({ query }) => {
      if (query.state.fetchStatus === "idle" && queued.delete(query)) queueMicrotask(() => invalidate(query));
    }),
  };
}

/** Keeps every query fresh from the event stream, and by polling while the stream fails. */
export function useLive(): Connection {
  const client = useQueryClient();
  const [connection, setConnection] = useState<Connection>("connecting");

  useEffect(() => {
    const { refresh, stop } = refresher(client);
    let state: Connection = "connecting";
    let lastMessageAt = performance.now();
    const become = (next: Connection): void => {
      state = next;
      setConnection(next);
    };

    const stopListening = listenToStream((message) => {
      if ("lost" in message) {
        // The server ends the stream of someone who was removed, and a read then sends them to sign in.
        if (state === "live") refresh(["records"]);
        return become("lost");
      }
      // Changes may have been missed while the stream was down.
      refresh(state === "live" ? message.topics : TOPICS);
      lastMessageAt = performance.now();
      become("live");
    });
    const poller = setInterval(() => {
      if (state !== "lost" && performance.now() - lastMessageAt > SILENCE_MS) become("silent");
      if (state !== "live") refresh(TOPICS);
    }, POLL_MS);

    return () => {
      clearInterval(poller);
      stopListening();
      stop();
    };
  }, [client]);

  return connection;
}
