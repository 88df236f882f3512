import type { KeyboardEvent } from "react";
import { isKey } from "@/lib/util/keys";

const NAMES: Record<string, string> = {
  ArrowUp: "Up",
  ArrowDown: "Down",
  ArrowLeft: "Left",
  ArrowRight: "Right",
  Backspace: "BSpace",
  Delete: "DC",
  PageUp: "PPage",
  PageDown: "NPage",
};

/** The named key that this press stands for. Null for text, which arrives as input, and for the browser's own keys. */
export function namedKeyOf(event: KeyboardEvent): string | null {
  const { key, ctrlKey, altKey, metaKey, shiftKey } = event;
  const isPaste = ctrlKey && key === "v";
  // Both Ctrl and Alt are down for AltGr, which makes a character.
  if (metaKey || isPaste || (ctrlKey && altKey) || event.nativeEvent.isComposing) return null;
  const name =
    key.length > 1
      ? key === "Tab" && shiftKey
        ? "BTab"
        : (NAMES[key] ?? key)
      : ctrlKey || altKey
        ? `${ctrlKey ? "C" : "M"}-${key}`
        : null;
  return name && [...name].length > 1 && isKey(name) ? name : null;
}
