// PostgreSQL rejects a NUL or a lone surrogate, which would fail every call batched into the same statement.
const UNSTORABLE = /[\0\p{Cs}]/gu;

export function isStorable(text: string): boolean {
  return text.search(UNSTORABLE) === -1;
}

export function toStorable(text: string, replacement = "\ufffd"): string {
  return text.replace(UNSTORABLE, replacement);
}
