import { Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

export interface Diff {
  patch: string;
  truncated: boolean;
}

export const MAX_PATCH_CHARACTERS = 200_000;
/** Once a patch is too long, no file gets more than this, so that a log does not push the real work out. */
const MAX_FILE_CHARACTERS = 20_000;
const MAX_READ_BYTES = 256 * 2 ** 20;

const NEXT_FILE = "\ndiff --git ";
const CUT_SHORT = "\n\\ The rest of this file is too long to show.";

/** Takes a patch of any length, and keeps as much as a screen can show. */
export class Shortener extends Writable {
  private readonly decoder = new StringDecoder("utf8");
  private readonly full = new AbortController();
  private bytes = 0;
  private whole = "";
  private earlierFiles = "";
  private file = "";
  /** The end of the last chunk, in which the next file's header may begin. */
  private carried = "";

  /** Fires when more input would change nothing. */
  readonly isFull = this.full.signal;

  override _write(chunk: Buffer, _: BufferEncoding, done: () => void): void {
    if (!this.isFull.aborted) this.take(chunk);
    done();
  }

  /** `isCut` means that the input was already truncated. */
  result(isCut = false): Diff {
    if (this.whole.length <= MAX_PATCH_CHARACTERS) return { patch: this.whole, truncated: isCut };
    this.extendFile(this.carried);
    this.endFile();
    return { patch: this.earlierFiles.slice(0, MAX_PATCH_CHARACTERS), truncated: true };
  }

  private take(chunk: Buffer): void {
    const text = this.decoder.write(chunk);
    if (this.whole.length <= MAX_PATCH_CHARACTERS) this.whole += text;
    const [rest = "", ...files] = (this.carried + text).split(NEXT_FILE);
    let latest = rest;
    for (const file of files) {
      this.extendFile(latest);
      this.endFile();
      this.extendFile(NEXT_FILE);
      latest = file;
    }
    this.extendFile(latest.slice(0, -NEXT_FILE.length));
    this.carried = latest.slice(-NEXT_FILE.length);
    this.bytes += chunk.length;
    const isLong = this.whole.length > MAX_PATCH_CHARACTERS;
    if (isLong && (this.earlierFiles.length > MAX_PATCH_CHARACTERS || this.bytes > MAX_READ_BYTES))
      this.full.abort();
  }

  private extendFile(text: string): void {
    if (this.file.length <= MAX_FILE_CHARACTERS) this.file += text;
  }

  private endFile(): void {
    const isLong = this.file.length > MAX_FILE_CHARACTERS;
    this.earlierFiles += isLong
      ? this.file.slice(0, MAX_FILE_CHARACTERS).replace(/\n$/, "") + CUT_SHORT
      : this.file;
    this.file = "";
  }
}
