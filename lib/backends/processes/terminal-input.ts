import fs from "node:fs";

/** Linux updates a terminal's access time at most this often, so a recent one may hide later input. */
const STEP_MS = 8000;

/** When a terminal was last read from. Null if that is so recent that the next read might not update it. */
export function lastInputAt(device: string): number | null {
  try {
    const stats = fs.statSync(device);
    return stats.isCharacterDevice() && Date.now() - stats.atimeMs > STEP_MS ? stats.atimeMs : null;
  } catch {
    return null;
  }
}
