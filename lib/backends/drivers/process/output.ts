import fs from "node:fs";
import { readEnd } from "@/lib/util/files";
import { settleOutput } from "@/lib/util/terminal-text";

const BYTES_PER_LINE = 200;

/** The last lines that `recorder.sh` wrote, across its two files. Null if there are no files. */
export function readOutput(file: string, lines: number): string | null {
  const maxBytes = lines * BYTES_PER_LINE;
  const newer = readEnd(file, maxBytes);
  const older = newer?.length === maxBytes ? null : readEnd(`${file}.old`, maxBytes - (newer?.length ?? 0));
  if (!newer && !older) return null;
  const text = Buffer.concat([older, newer].filter((part) => part !== null)).toString("utf8");
  return settleOutput(text).split("\n").slice(-lines).join("\n");
}

export function writtenAt(file: string): number | undefined {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
}
