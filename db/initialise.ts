import fs from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import { syncPath } from "./sync-path";

const STAGING_PREFIX = ".database-new-";

const SYNCS_AT_ONCE = 16;

async function sync(file: string): Promise<void> {
  const handle = await fs.promises.open(file, "r");
  await handle.sync().finally(() => handle.close());
}

/**
 * Unpacks the empty database that the build made, because initdb and the migrations take seconds and 500 MB. It goes to
 * a staging folder that is then renamed, because a half-made one never opens.
 */
export async function initialiseDatabase(
  directory: string,
  packageRoot: string,
  { isMigrated = true } = {},
): Promise<void> {
  const parent = path.dirname(directory);
  const staging = fs.mkdtempSync(path.join(parent, STAGING_PREFIX));
  const { extract } = await import("tar");
  const file = path.join(
    packageRoot,
    "dist",
    isMigrated ? "empty-database.tgz" : "empty-database-unmigrated.tgz",
  );
  extract({ file, cwd: staging, sync: true, strict: true, preserveOwner: false });
  const entries = fs.readdirSync(staging, { recursive: true, encoding: "utf8" });
  // Side by side, so that the file system can commit many at once.
  await pLimit(SYNCS_AT_ONCE).map(entries, (entry) => sync(path.join(staging, entry)));
  syncPath(staging);
  fs.renameSync(staging, directory);
  syncPath(parent);
}

/** Removes what an interrupted first start left behind. */
export function removeAbandonedStaging(directory: string): void {
  const parent = path.dirname(directory);
  for (const entry of fs.readdirSync(parent).filter((name) => name.startsWith(STAGING_PREFIX))) {
    fs.rmSync(path.join(parent, entry), { recursive: true, force: true, maxRetries: 5 });
  }
}
