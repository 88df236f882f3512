import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const MB = 2 ** 20;
const SIZE = 64 * MB;

/** Enough for one more 16 MB segment of the write-ahead log, and a checkpoint. */
const LAST_RESORT = 24 * MB;

/**
 * A file that reserves disk space for the database. A runaway agent may be what fills the disk, and its kill must be
 * recorded before it is sent. The space is freed a little at a time, so that the agent does not get it.
 */
export class Reserve {
  constructor(private readonly file: string) {}

  private get size(): number {
    return fs.statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
  }

  private get freeBytes(): number {
    const { bavail, bsize } = fs.statfsSync(path.dirname(this.file));
    return bavail * bsize;
  }

  /** When `full`, writes use the reserve. When `spent`, a write could stop the database, so none may begin. */
  get state(): "ok" | "full" | "spent" {
    const { freeBytes } = this;
    if (freeBytes >= LAST_RESORT) return "ok";
    return freeBytes + this.size >= LAST_RESORT ? "full" : "spent";
  }

  /** Frees space by shrinking the file. False if it is already empty. */
  free(bytes: number): boolean {
    const { size } = this;
    if (size > 0) fs.truncateSync(this.file, Math.max(0, size - Math.max(bytes, MB / 16)));
    return size > 0;
  }

  /** Grows the file back, as long as the disk has room to spare. */
  async refill(): Promise<void> {
    // A file system that compresses would store zeros in no space.
    let noise: Buffer | undefined;
    while (this.size < SIZE && this.freeBytes > SIZE) {
      noise ??= randomBytes(MB);
      await fs.promises.appendFile(this.file, noise, { mode: 0o600 });
    }
  }
}
