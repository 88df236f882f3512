/** The keys that answer a prompt. The log names each of these, where it is pressed alone. */
export const ANSWER_KEYS = ["Enter", "Escape", "Up", "Down", "Left", "Right", ..."yn123456789"] as const;

/** Keys that only move about in text, or change it. */
export const EDITING_KEYS = [
  ...["Up", "Down", "Left", "Right", "Home", "End", "PPage", "NPage", "BSpace", "DC", "Tab", "BTab"],
  ...["C-a", "C-e", "C-k", "C-u", "C-w"],
];

/** As tmux names them. */
const NAMED_KEY = /^(Enter|Escape|[CM]-[a-z]|F([1-9]|1[0-2]))$/;

export const MAX_KEYS_AT_ONCE = 200;

export function isCharacter(key: string): boolean {
  return /^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]$/u.test(key);
}

export function isKey(key: string): boolean {
  return isCharacter(key) || NAMED_KEY.test(key) || EDITING_KEYS.includes(key);
}
