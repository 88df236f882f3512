import { Writable } from "node:stream";

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/** Gathers a command's output. */
export class Collector extends Writable {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  override _write(chunk: Buffer, _: BufferEncoding, done: () => void): void {
    this.size += chunk.length;
    if (this.size <= MAX_OUTPUT_BYTES) this.chunks.push(chunk);
    done();
  }

  text(encoding: "utf8" | "latin1" = "utf8"): string {
    if (this.size > MAX_OUTPUT_BYTES) throw new Error("its answer was too long to read");
    return Buffer.concat(this.chunks).toString(encoding);
  }
}
