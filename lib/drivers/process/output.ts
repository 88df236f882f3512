import fs from "node:fs";
import { errnoOf } from "@/lib/errors";
import { settleOutput } from "@/lib/util/terminal-text";

function readEnd(file: string, maxBytes: number): Buffer | null {
  let descriptor: number;
  try {
    descriptor = fs.openSync(file, "r");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return null;
    throw error;
  }
  try {
    const { size } = fs.fstatSync(descriptor);
    const buffer = Buffer.alloc(Math.min(size, maxBytes));
    return buffer.subarray(0, fs.readSync(descriptor, buffer, 0, buffer.length, size - buffer.length));
  } finally {
    fs.closeSync(descriptor);
  }
}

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
