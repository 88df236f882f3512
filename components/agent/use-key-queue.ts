import { useRef } from "react";
import { MAX_KEYS_AT_ONCE } from "@/lib/util/keys";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";

/** Sends keys in order. Those typed during a call go with the next, and are dropped if that call fails. */
export function useKeyQueue(agentId: string): { press(keys: string[]): void; error: Error | null } {
  const pressing = useAction(useActions().press);
  const queue = useRef({ keys: [] as string[], isSending: false }).current;

  async function send(): Promise<void> {
    queue.isSending = true;
    while (queue.keys.length > 0)
      await pressing
        .mutateAsync({ agentId, keys: queue.keys.splice(0, MAX_KEYS_AT_ONCE) })
        .catch(() => queue.keys.splice(0));
    queue.isSending = false;
  }

  return {
    error: pressing.error,
    press(keys) {
      queue.keys.push(...keys);
      if (!queue.isSending) void send();
    },
  };
}
