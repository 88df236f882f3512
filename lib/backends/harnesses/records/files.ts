// Reads transcripts on the machine that this runs on, a bounded slice at a time.
import fs from "node:fs";
import type { Cursor, Entry, Memory, Records, Slice, TranscriptFile } from "./entries";

const SLICE_BYTES = 256 * 1024;

/** A longer line is a picture or a dump, and is skipped. */
const MAX_LINE_BYTES = 8 * 2 ** 20;

const IGNORED_HEAD_BYTES = 160;
const MAX_RESULT_LENGTH = 4000;
const NEWLINE = 10;

const sliceBuffer = Buffer.allocUnsafe(SLICE_BYTES);

/** The conversation's own file, then its subagents'. Empty if it is not there. */
export async function listFiles(records: Records, file: string): Promise<TranscriptFile[]> {
  if (records.database) return records.database.list(file);
  const subagents = (records.subagents?.(file) ?? []).map(({ file, id, name }) => ({
    file,
    subagent: { id, name },
  }));
  return [{ file, subagent: null }, ...subagents].flatMap((one) => {
    const stats = fs.statSync(one.file, { throwIfNoEntry: false });
    return stats?.isFile() ? [{ ...one, size: stats.size, modifiedAt: stats.mtimeMs }] : [];
  });
}

function shortened(entry: Entry): Entry {
  if (entry.kind !== "result" || entry.text.length <= MAX_RESULT_LENGTH) return entry;
  const { text } = entry;
  const left = text.length - MAX_RESULT_LENGTH;
  // Copied, since a slice of a string keeps all of it in memory.
  const kept = `${text.slice(0, MAX_RESULT_LENGTH / 2)}\n(${left} characters left out)\n${text.slice(-MAX_RESULT_LENGTH / 2)}`;
  return { ...entry, text: Buffer.from(kept).toString() };
}

function parseRecord(records: Records, json: string, memory: Memory): Entry[] {
  try {
    return records.parse(JSON.parse(json), memory).map(shortened);
  } catch {
    return [];
  }
}

function parseLine(records: Records, line: Buffer, memory: Memory): Entry[] {
  if (records.ignored?.test(line.toString("latin1", 0, IGNORED_HEAD_BYTES))) return [];
  return parseRecord(records, line.toString().trim(), memory);
}

/** Whole lines from `offset`: a slice of them, or one that is longer than a slice. `length` includes what was skipped. */
function readLines(
  descriptor: number,
  offset: number,
  end: number,
): { lines: Buffer; length: number; isAtEnd: boolean } {
  for (let from = offset; ; from += SLICE_BYTES) {
    const size = fs.readSync(
      descriptor,
      sliceBuffer,
      0,
      Math.max(0, Math.min(SLICE_BYTES, end - from)),
      from,
    );
    const read = sliceBuffer.subarray(0, size);
    const isAtEnd = size < SLICE_BYTES;
    const cut = (from === offset ? read.lastIndexOf(NEWLINE) : read.indexOf(NEWLINE)) + 1;
    if (cut === 0 && !isAtEnd) continue;
    if (cut === 0 || from === offset) return { lines: read.subarray(0, cut), length: cut, isAtEnd };
    const length = from - offset + cut;
    const lines = Buffer.allocUnsafe(length > MAX_LINE_BYTES ? 0 : length);
    if (lines.length > 0) fs.readSync(descriptor, lines, 0, length, offset);
    return { lines, length, isAtEnd: false };
  }
}

/** The entries after the cursor. One that starts in the middle of a line loses only that line. */
export async function readSlice(
  records: Records,
  file: string,
  from: Cursor,
  end = Number.MAX_SAFE_INTEGER,
): Promise<Slice> {
  if (records.database) {
    const { rows, ...rest } = await records.database.read(file, from.offset, end);
    const entries = rows.flatMap((row) => parseRecord(records, row, {}));
    return { entries, cursor: { offset: rest.offset, memory: {} }, isAtEnd: rest.isAtEnd };
  }
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const { lines, length, isAtEnd } = readLines(descriptor, from.offset, end);
    const memory = { ...from.memory };
    const entries: Entry[] = [];
    for (let start = 0; start < lines.length; ) {
      const stop = lines.indexOf(NEWLINE, start) + 1 || lines.length;
      entries.push(...parseLine(records, lines.subarray(start, stop), memory));
      start = stop;
    }
    return { entries, cursor: { offset: from.offset + length, memory }, isAtEnd };
  } finally {
    fs.closeSync(descriptor);
  }
}
