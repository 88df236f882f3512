/** One word that a POSIX shell reads back unchanged. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shellJoin(words: string[]): string {
  return words.map(shellQuote).join(" ");
}

/** Escapes any bytes into an argument that `printf %b` decodes. */
export function printfEscaped(bytes: string): string {
  return bytes.replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
