import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readEnd } from "@/lib/util/files";
import type { Conversation, Site, Turn } from "./harness";

// The CLIs' files are undocumented and written while they are read, so nothing here trusts their shape.

const TAIL_BYTES = 2 * 2 ** 20;

export function homeOf({ env }: Site): string {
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
  try {
    const descriptor = fs.openSync(file, "r");
    const length = fs.readSync(descriptor, buffer);
    fs.closeSync(descriptor);
    return buffer.toString("utf8", 0, length);
  } catch {
    return "";
  }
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

/** A turn from a role and either text or a list of parts. Tool calls and their results are left out. */
export function turnOf(role: unknown, content: unknown): Turn[] {
  const parts: unknown[] = Array.isArray(content) ? content.map((part) => part?.text) : [content];
  const text = parts
    .filter((part) => typeof part === "string")
    .join("\n")
    .trim();
  return text && (role === "user" || role === "assistant") ? [{ role, text }] : [];
}
