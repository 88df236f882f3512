import fs from "node:fs";

/** Linux moves a terminal's access time in steps this long, so a newer one may hide later input. */
const STEP_MS = 8000;

/** When a terminal was last read from, or null if that would not show the next read. */
export function lastInputAt(device: string): number | null {
  try {
    const stats = fs.statSync(device);
    return stats.isCharacterDevice() && Date.now() - stats.atimeMs > STEP_MS ? stats.atimeMs : null;
  } catch {
    return null;
  }
}
