import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readEnd } from "@/lib/util/files";
import type { Conversation, Site, TranscriptMessage } from "./harness";
import { textOf } from "./records/parts";

// The CLIs' files are undocumented and written while they are read, so nothing here trusts their shape.

const TAIL_BYTES = 2 * 2 ** 20;

export function homeOf({ env }: Pick<Site, "env">): string {
  return env.HOME || os.homedir();
}

export function parseJson<Shape>(text: string | null | undefined): Partial<Shape> | null {
  try {
    const value = JSON.parse(text ?? "");
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}

export function lastRecords<Shape>(file: string | null, maxBytes = TAIL_BYTES): Partial<Shape>[] {
  const lines = (file && readEnd(file, maxBytes)?.toString("utf8").split("\n")) || [];
  return lines.flatMap((line) => parseJson<Shape>(line) ?? []);
}

/** The start of a file as text, for a header whose line may be long. */
export function headOf(file: string): string {
  const buffer = Buffer.alloc(8192);
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    return buffer.toString("utf8", 0, fs.readSync(descriptor, buffer));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

const MAX_FOLLOWED = 2000;

/** Each read overlaps the last by this much, to pick up a line that was half written. */
const OVERLAP_BYTES = 64 * 1024;

/**
 * Makes a reader that returns the last defined result of `pick` among a transcript's lines that match `hint`. After the
 * first read of a file, it reads only what was appended.
 */
export function followRecords<Shape, Value>(
  hint: RegExp,
  pick: (record: Partial<Shape>) => Value | undefined,
): (file: string | null | undefined) => Value | undefined {
  const seen = new Map<string, { size: number; value: Value | undefined }>();
  return (file) => {
    const size = file ? fs.statSync(file, { throwIfNoEntry: false })?.size : undefined;
    if (!file || size === undefined) return undefined;
    const last = seen.get(file);
    if (last?.size === size) return last.value;
    const isLonger = last !== undefined && size > last.size;
    const bytes = Math.min(4 * TAIL_BYTES, isLonger ? size - last.size + OVERLAP_BYTES : size);
    const lines = readEnd(file, bytes)?.toString("utf8").split("\n") ?? [];
    const valueIn = (line = ""): Value | undefined =>
      hint.test(line) ? pick(parseJson<Shape>(line) ?? {}) : undefined;
    const value = valueIn(lines.findLast((line) => valueIn(line) !== undefined)) ?? last?.value;
    if (seen.size >= MAX_FOLLOWED) seen.clear();
    seen.set(file, { size, value });
    return value;
  };
}

export function entriesOf(folder: string): string[] {
  try {
    return fs.readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

export function modifiedAt(file: string): number {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function firstStored(id: string, files: (string | null)[]): Conversation | null {
  const file = files.find((candidate) => candidate && fs.existsSync(candidate));
  return file ? { id, file } : null;
}

/** A message from a role and either text or a list of parts. Tool calls and their results are left out. */
export function toTranscriptMessage(role: unknown, content: unknown): TranscriptMessage[] {
  const text = textOf(content);
  return text && (role === "user" || role === "assistant") ? [{ role, text }] : [];
}
