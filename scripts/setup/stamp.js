import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { root } from "./run.js";

/**
 * @param {string} entry
 * @returns {string[]}
 */
function filesUnder(entry) {
  if (!fs.statSync(path.join(root, entry)).isDirectory()) return entry.endsWith(".test.ts") ? [] : [entry];
  return fs
    .readdirSync(path.join(root, entry))
    .sort()
    .flatMap((name) => filesUnder(path.join(entry, name)));
}

/**
 * Does `work` unless the stamp shows that it was finished for inputs with this very content.
 * @param {string} stampFile
 * @param {string[]} inputs files and folders
 * @param {() => void | Promise<void>} work
 */
export async function unlessFresh(stampFile, inputs, work) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesUnder))
    hash.update(`${file}\0`).update(fs.readFileSync(path.join(root, file)));
  const digest = hash.digest("hex");
  const stamp = path.join(root, stampFile);
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === digest) return;
  fs.rmSync(stamp, { force: true });
  await work();
  fs.writeFileSync(stamp, digest);
}
