import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { asc, gt } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events } from "@/db/schema";
import { CurfewError } from "@/lib/util/errors";
import { readEnd, readIfPresent, writePrivateFile } from "@/lib/util/files";
import { KeyedMutex } from "@/lib/util/keyed-mutex";
import { linesOf } from "@/lib/util/lines";

/** A signed record of the log up to one event. */
interface Checkpoint {
  /** The last event that it covers, and that event's full hash. */
  seq: number;
  hash: string;
  /** A prefix of each event's hash since the last checkpoint, so that the first bad event can be named. */
  marks: string[];
  at: string;
  /** The checkpoint file was found missing, and was started again. */
  afterLoss?: true;
  /** What was already wrong with the log in the backup that it was restored from. */
  finding?: Finding;
}

export interface Finding {
  firstBadSeq: number;
  problem: string;
}

const FILE_NAME = "checkpoints.jsonl";
const EVENTS_PER_CHECKPOINT = 500;
const MAX_LINE_BYTES = 32_768;

export function markOf(hash: string): string {
  return hash.slice(0, 16);
}

/** Null if there is none yet. */
export function readCheckpointKey(file: string): KeyObject | null {
  try {
    const stored = readIfPresent(file);
    const key = stored === null ? null : createPrivateKey(stored);
    if (key && key.asymmetricKeyType !== "ed25519") throw new Error("It is another kind of key.");
    return key;
  } catch (error) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${file}, the key that signs the log, ${(error as NodeJS.ErrnoException).syscall ? "cannot be read" : "is damaged"}.`,
      `Put a copy of it back. Without one, move it and ${FILE_NAME} aside: Curfew then signs the log afresh, as it stands.`,
    );
  }
}

/** Signs the log as it grows, into a file outside the database. A line is a checkpoint and its Ed25519 signature. */
export class Checkpoints {
  readonly file: string;
  /** The last event that was signed. It does not go back if the log is truncated. */
  signedThrough = 0;
  private readonly key: KeyObject;
  private readonly publicKey: KeyObject;
  private readonly mutex = new KeyedMutex();
  private wasLost: boolean;

  constructor(
    private readonly db: Reader,
    keyFile: string,
    folder: string,
  ) {
    this.file = path.join(folder, FILE_NAME);
    const stored = readCheckpointKey(keyFile);
    this.wasLost = stored !== null && !fs.existsSync(this.file);
    if (!stored && !fs.existsSync(this.file)) writePrivateFile(this.file, "");
    this.key = stored ?? generateKeyPairSync("ed25519").privateKey;
    this.publicKey = createPublicKey(this.key);
    if (!stored) writePrivateFile(keyFile, String(this.key.export({ type: "pkcs8", format: "pem" })));
    this.resume();
  }

  /** Signs every event that is not signed yet. */
  catchUp(): Promise<void> {
    return this.mutex.runExclusive("sign", async () => {
      while (await this.signNext());
    });
  }

  /** Records a fault that only another server's checkpoints could show, so that later checks still report it. */
  carry(finding: Finding): Promise<void> {
    return this.mutex.runExclusive("sign", () =>
      this.append({ seq: this.signedThrough, hash: "", marks: [], finding }),
    );
  }

  /** Oldest first, with null for a line that this key did not sign. */
  async *read(): AsyncGenerator<Checkpoint | null> {
    const size = fs.statSync(this.file, { throwIfNoEntry: false })?.size;
    if (!size) return;
    const input = fs.createReadStream(this.file, { end: size - 1 });
    try {
      for await (const line of linesOf(input)) yield this.open(line);
    } finally {
      input.destroy();
    }
  }

  private open(line: string): Checkpoint | null {
    try {
      const { signature, ...checkpoint } = JSON.parse(line);
      return verify(
        null,
        Buffer.from(JSON.stringify(checkpoint)),
        this.publicKey,
        Buffer.from(signature, "base64"),
      )
        ? checkpoint
        : null;
    } catch {
      return null;
    }
  }

  /** A crash or a full disk can leave half a line, which is dropped. */
  private resume(): void {
    const tail = readEnd(this.file, 2 * MAX_LINE_BYTES);
    if (!tail) return;
    const whole = tail.lastIndexOf("\n") + 1;
    if (whole < tail.length) fs.truncateSync(this.file, fs.statSync(this.file).size - (tail.length - whole));
    const last = this.open(tail.subarray(0, whole).toString().split("\n").at(-2) ?? "");
    this.signedThrough = Math.max(this.signedThrough, last?.seq ?? 0);
  }

  private async signNext(): Promise<boolean> {
    const fresh = await this.db
      .select({ seq: events.seq, hash: events.hash })
      .from(events)
      .where(gt(events.seq, this.signedThrough))
      .orderBy(asc(events.seq))
      .limit(EVENTS_PER_CHECKPOINT);
    const last = fresh.at(-1);
    if (!last) return false;
    await this.append({ ...last, marks: fresh.map(({ hash }) => markOf(hash)) });
    return fresh.length === EVENTS_PER_CHECKPOINT;
  }

  private async append(statement: Omit<Checkpoint, "at">): Promise<void> {
    const checkpoint: Checkpoint = {
      ...statement,
      at: new Date().toISOString(),
      ...(this.wasLost && { afterLoss: true }),
    };
    const signature = sign(null, Buffer.from(JSON.stringify(checkpoint)), this.key).toString("base64");
    try {
      await fs.promises.mkdir(path.dirname(this.file), { recursive: true, mode: 0o700 });
      await fs.promises.appendFile(this.file, `${JSON.stringify({ ...checkpoint, signature })}\n`, {
        mode: 0o600,
        flush: true,
      });
    } catch (error) {
      this.resume();
      throw error;
    }
    this.signedThrough = checkpoint.seq;
    this.wasLost = false;
  }
}
