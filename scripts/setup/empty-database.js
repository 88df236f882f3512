// Writes the archives that a new database is unpacked from: one with Curfew's tables, and one without for a restore.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { create } from "tar";
import { root } from "./run.js";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-initdb-"));

/**
 * @param {string} name
 * @param {(client: PGlite) => Promise<void>} change
 */
async function archiveAfter(name, change) {
  const client = await PGlite.create(folder);
  await change(client);
  await client.close();
  const file = path.join(root, "dist", name);
  await create({ file, cwd: folder, gzip: true, portable: true }, fs.readdirSync(folder));
}

try {
  // The templates are only for creating further databases, and hold 600 files that a first start would write and sync.
  await archiveAfter("empty-database-unmigrated.tgz", async (client) => {
    for (const template of ["template0", "template1"]) {
      await client.exec(`alter database ${template} is_template false`);
      await client.exec(`drop database ${template}`);
    }
  });
  await archiveAfter("empty-database.tgz", (client) =>
    migrate(drizzle({ client }), { migrationsFolder: path.join(root, "db", "migrations") }),
  );
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
