import fs from "node:fs";
import path from "node:path";

export function versionOf(packageRoot: string): string {
  return JSON.parse(fs.readFileSync(path.join(packageRoot, "package.json"), "utf8")).version;
}
