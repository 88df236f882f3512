import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "@/lib/util/errors";
import { readIfPresent } from "@/lib/util/files";

/** Where a process is in the cgroup v2 hierarchy, as a folder. Null if there is no such hierarchy. */
function folderOf(pid: number): string | null {
  const position = readIfPresent(`/proc/${pid}/cgroup`)?.match(/^0::(.*)$/m)?.[1];
  const [, root = "/", mountPoint] =
    readIfPresent("/proc/self/mountinfo")?.match(/^\S+ \S+ \S+ (\S+) (\S+) .* - cgroup2 /m) ?? [];
  if (!position || !mountPoint || position.includes("/..") || !position.startsWith(root)) return null;
  return path.join(mountPoint, position.slice(root.length));
}

function subfolders(folder: string): string[] {
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  // A folder with two links has none below it, and listing a cgroup's many files is slow.
  if (!stats || stats.nlink === 2) return stats ? [folder] : [];
  const entries = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [folder, ...entries.flatMap((entry) => subfolders(path.join(folder, entry.name)))];
}

function tryWrite(file: string, value: string | number): boolean {
  try {
    fs.writeFileSync(file, String(value), { flag: "r+" });
    return true;
  } catch (error) {
    // A process that has ended needs no moving.
    return errnoOf(error) === "ESRCH";
  }
}

/** A cgroup v2 that holds one agent. Nothing leaves it by forking, and its freeze holds against SIGCONT. */
export class Cgroup {
  constructor(readonly folder: string) {}

  /**
   * Makes one below the cgroup of `pid`, so that the limits and lifetime that applied still do. Returns
   * null where that is not allowed. Agents of one `prefix` are made side by side, never one inside another.
   */
  static create(pid: number, prefix: string, agentId: string): Cgroup | null {
    if (process.env.CURFEW_CONTAINMENT === "portable") return null;
    try {
      const parent = folderOf(pid)?.split(`/${prefix}`)[0];
      if (!parent) return null;
      const cgroup = new Cgroup(path.join(parent, prefix + agentId));
      fs.mkdirSync(cgroup.folder, { recursive: true });
      if (fs.existsSync(cgroup.file("cgroup.freeze"))) return cgroup;
      cgroup.remove();
    } catch {
      // Not root, and not delegated.
    }
    return null;
  }

  file(name: string): string {
    return path.join(this.folder, name);
  }

  pids(): number[] {
    const lists = subfolders(this.folder).map(
      (folder) => readIfPresent(path.join(folder, "cgroup.procs")) ?? "",
    );
    return lists.join("").split("\n").filter(Boolean).map(Number);
  }

  /** Null if the cgroup has been removed. */
  state(): { populated: boolean; frozen: boolean } | null {
    const events = readIfPresent(this.file("cgroup.events"));
    return events === null
      ? null
      : { populated: events.includes("populated 1"), frozen: events.includes("frozen 1") };
  }

  setFrozen(frozen: boolean): boolean {
    return tryWrite(this.file("cgroup.freeze"), Number(frozen));
  }

  admit(pid: number): boolean {
    return tryWrite(this.file("cgroup.procs"), pid);
  }

  evict(pid: number): boolean {
    return tryWrite(path.join(this.folder, "..", "cgroup.procs"), pid);
  }

  /** False while it still holds a process. */
  remove(): boolean {
    try {
      for (const folder of subfolders(this.folder).reverse()) fs.rmdirSync(folder);
      return true;
    } catch {
      return false;
    }
  }
}
