/**
 * One spelling for texts that differ only in letter case. `toLowerCase` alone gives Σ two forms and İ an extra dot,
 * and SQL's `lower` depends on the database's locale, so never compare the result of one with that of another.
 */
export function foldCase(text: string): string {
  return text.normalize().toLowerCase().replaceAll("ς", "σ").replaceAll("i\u0307", "i");
}

export function equalsIgnoringCase(one: string | null, other: string): boolean {
  return one !== null && foldCase(one) === foldCase(other);
}
