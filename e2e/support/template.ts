import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { initialiseDatabase } from "../../db/initialise";
import { openDatabase } from "../../db/open";

/** Each run unpacks the empty database once, and every sandbox copies it. */
export default async function makeTemplate() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-template-"));
  process.env.TEST_DATABASE_TEMPLATE = path.join(folder, "database");
  // Code that outlives its sandbox's environment must not find the tmux servers of whoever runs the tests.
  process.env.TMUX_TMPDIR = folder;
  const packageRoot = path.resolve(import.meta.dirname, "../..");
  process.env.TEST_UNMIGRATED_DATABASE = path.join(folder, "unmigrated");
  await initialiseDatabase(process.env.TEST_UNMIGRATED_DATABASE, packageRoot, { isMigrated: false });
  await (await openDatabase({ directory: process.env.TEST_DATABASE_TEMPLATE, packageRoot })).close();
  return () => fs.rmSync(folder, { recursive: true, force: true });
}
