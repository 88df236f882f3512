import { useSyncExternalStore } from "react";
import type { Notice } from "@/lib/model/notice";

/** `unsupported` includes plain HTTP on any host but loopback, where browsers allow no notifications. */
export type NotificationState = NotificationPermission | "unsupported";

function currentState(): NotificationState {
  return "Notification" in window && window.isSecureContext ? Notification.permission : "unsupported";
}

export function showNotice({ title, text, reason, path, seq }: Notice): void {
  if (currentState() !== "granted") return;
  try {
    const shown = new Notification(title, {
      body: [text, reason].filter(Boolean).join("\n"),
      tag: `curfew-${seq}`,
    });
    shown.onclick = () => {
      window.focus();
      window.location.assign(path);
    };
  } catch {
    // Phones show notifications only from a service worker. They still have the badge.
  }
}

const ASKED = "curfew-notifications-asked";

function subscribe(onChange: () => void): () => void {
  window.addEventListener(ASKED, onChange);
  return () => window.removeEventListener(ASKED, onChange);
}

export function useNotificationState(): { state: NotificationState; ask(): void } {
  const state = useSyncExternalStore<NotificationState>(subscribe, currentState, () => "unsupported");
  return {
    state,
    ask: () => void Notification.requestPermission().then(() => window.dispatchEvent(new Event(ASKED))),
  };
}
