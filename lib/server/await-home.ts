import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { lockFile } from "@/db/lock";
import type { Home } from "@/lib/config/home";

const RETRY_MS = 1000;

function isInUse(home: Home): boolean {
  if (!fs.existsSync(home.lock)) return false;
  const lock = lockFile(home.lock);
  lock?.unlock();
  return !lock;
}

/** Resolves once no other server has the home. Calls `onWait` if one has. */
export async function untilHomeIsFree(home: Home, onWait: () => void): Promise<void> {
  if (!isInUse(home)) return;
  onWait();
  do await sleep(RETRY_MS);
  while (isInUse(home));
}
