import { CurfewError } from "@/lib/errors";
import { exec } from "@/lib/util/exec";

/** A run of characters that a shell takes literally, bare or in quotes. */
const LITERAL_PIECE = /[ \t]+|[^ \t\n'"\\$`|&;<>()*?[\]{}~#!]+|'[^']*'|"[^"\\$`]*"/g;

/** The words of a line that needs no shell, or null if it uses any of a shell's syntax. */
export function splitWords(line: string): string[] | null {
  const pieces = line.trim().match(LITERAL_PIECE) ?? [];
  if (pieces.join("") !== line.trim() || /^\s*\w+=|\n/.test(line.trim())) return null;
  const words = [""];
  for (const piece of pieces) {
    if (/^[ \t]/.test(piece)) words.push("");
    else words.push(words.pop() + (/^['"]/.test(piece) ? piece.slice(1, -1) : piece));
  }
  return words;
}

/** Turns a line typed in the browser into a command. Plain words run directly, so that they can be checked. */
export async function commandFromLine(line: string): Promise<string[]> {
  const words = splitWords(line);
  if (words) return words;
  const { status, stderr } = await exec("/bin/sh", ["-n"], { input: line, timeoutMs: 5000 });
  if (status === 0) return ["/bin/sh", "-c", line];
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `The command is not valid shell (${stderr.trim()}).`,
    "Check its quotes and brackets.",
  );
}
