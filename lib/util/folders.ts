import fs from "node:fs";
import path from "node:path";
import { isDirectory } from "./files";

/** Whether `directory` is the folder or below it, going by their paths alone. */
export function isInside(directory: string, folder: string): boolean {
  return path.join(directory, "/").startsWith(path.join(folder, "/"));
}

/** Whether a real path is in one of these folders, which may be given through links. No folders means everywhere. */
export function isInScope(directory: string, folders: string[]): boolean {
  return (
    folders.length === 0 ||
    folders.some((folder) => isInside(directory, isDirectory(folder) ? fs.realpathSync(folder) : folder))
  );
}
