import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { syncPath } from "./engine";

const STAGING_PREFIX = ".database-new-";

const INITDB = `
  const { PGlite } = await import("@electric-sql/pglite");
  await (await PGlite.create(process.argv[1])).close();
`;

/**
 * Makes a new database directory. It is built in a staging folder and renamed, because a half-made one never opens, and
 * in a child process, because initdb leaves its process holding 500 MB.
 */
export async function initialiseDatabase(directory: string, packageRoot: string): Promise<void> {
  const parent = path.dirname(directory);
  const staging = fs.mkdtempSync(path.join(parent, STAGING_PREFIX));
  await promisify(execFile)(
    process.execPath,
    ["--liftoff-only", "--input-type=module", "-e", INITDB, staging],
    {
      cwd: packageRoot,
    },
  );
  for (const entry of fs.readdirSync(staging, { recursive: true, encoding: "utf8" })) {
    syncPath(path.join(staging, entry));
  }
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
