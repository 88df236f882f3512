import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  if (listeners.size === 0) {
    timer = setInterval(() => {
      for (const notify of listeners) notify();
    }, 1000);
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
}

function wholeSecond(): number {
  return Math.floor(Date.now() / 1000) * 1000;
}

/** The time, to the second, from one timer for the whole page. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, wholeSecond, wholeSecond);
}
