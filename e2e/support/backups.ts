import fs from "node:fs";
import { gunzipSync } from "node:zlib";

/** The rows in a backup file, by table. */
export function rowsInBackup(file: string) {
  const tables: Record<string, Record<string, unknown>[]> = {};
  for (const line of String(gunzipSync(fs.readFileSync(file)))
    .trim()
    .split("\n")) {
    const { table, rows } = JSON.parse(line);
    if (table) tables[table] = [...(tables[table] ?? []), ...rows];
  }
  return tables;
}
