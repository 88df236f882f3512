// Writes the archive that a first start unpacks. Usage: empty-database.js FILE
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { create } from "tar";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-initdb-"));
try {
  await (await PGlite.create(folder)).close();
  await create({ file: process.argv[2], cwd: folder, gzip: true, portable: true }, fs.readdirSync(folder));
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
