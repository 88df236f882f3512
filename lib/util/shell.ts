/** One word that a POSIX shell reads back unchanged. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shellJoin(words: string[]): string {
  return words.map(shellQuote).join(" ");
}
