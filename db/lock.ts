import fs from "node:fs";
import { tryLock } from "fs-native-extensions";

export interface Lock {
  unlock(): void;
}

/**
 * Takes the kernel's lock on a file, or returns null if another process has it. Two processes on one PGlite directory
 * lose each other's commits, and the kernel frees the lock even after SIGKILL.
 */
export function lockFile(file: string): Lock | null {
  const descriptor = fs.openSync(file, "a", 0o600);
  if (tryLock(descriptor)) return { unlock: () => fs.closeSync(descriptor) };
  fs.closeSync(descriptor);
  return null;
}
