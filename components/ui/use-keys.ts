import { useEffect, useEffectEvent } from "react";

const TAKES_KEYS = "input:not([type=checkbox]), textarea, select, [role=dialog], [role=menu]";

/** Single-key shortcuts. They are off while the person is typing, or a dialog or menu is open. */
export function useKeys(handlers: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const isBusy =
      event.defaultPrevented || target.closest(TAKES_KEYS) || document.querySelector("[role=dialog]");
    const activatesControl = event.key === "Enter" && target.closest("a, button, summary");
    const handler = handlers[event.key];
    if (!handler || isBusy || activatesControl || event.metaKey || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
}
