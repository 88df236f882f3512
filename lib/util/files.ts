import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "./errors";

export function readIfPresent(file: string): string | null {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return null;
    throw error;
  }
}

/** Null if there is no such file. It throws for one that is damaged. */
export function readJson<Value>(file: string): Value | null {
  return JSON.parse(readIfPresent(file) ?? "null");
}

/** Null if the file is missing, unreadable or damaged. */
export function tryReadJson<Value>(file: string): Value | null {
  try {
    return readJson(file);
  } catch {
    return null;
  }
}

/** The last bytes of a file, or null if there is none. */
export function readEnd(file: string, maxBytes: number): Buffer | null {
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

/** Readers see the old content or the new, never half. Only the owner can read it. */
export function writePrivateFile(file: string, content: string, { mode = 0o600, durable = true } = {}): void {
  // Most of these files are unchanged at each start, and skipping the write lets Curfew start on a full disk.
  if (readIfPresent(file) === content && (fs.statSync(file).mode & 0o777) === mode) return;
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const staging = `${file}.${process.pid}.new`;
  fs.writeFileSync(staging, content, { mode, flush: durable });
  fs.renameSync(staging, file);
}

export function isOutOfSpace(error: unknown): boolean {
  return errnoOf(error) === "ENOSPC" || errnoOf(error) === "EDQUOT";
}

export function isDirectory(directory: string): boolean {
  try {
    return fs.statSync(directory).isDirectory();
  } catch {
    return false;
  }
}

function isExecutableFile(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Finds a program as a shell in `directory` with that PATH would. */
export function findProgram(
  program: string,
  searchPath: string | undefined,
  directory: string,
): string | null {
  const folders = program.includes("/") ? [""] : (searchPath ?? "/usr/local/bin:/usr/bin:/bin").split(":");
  return folders.map((folder) => path.resolve(directory, folder, program)).find(isExecutableFile) ?? null;
}
