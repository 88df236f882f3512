import { Transform } from "node:stream";
import { decodeUtf8, unquoted } from "./file-names";
import { leavesWorkTree } from "./location";
import { hasSecretName, holdsPrivateKey } from "./secret-files";

// Text is latin1 here. A line of a file's contents never starts like this, because it has a +, - or space first.

const NEXT_FILE = "\ndiff --git ";
/** How much of each file's part is searched for a key. */
const HEAD_BYTES = 2 ** 18;

export interface WithheldFile {
  path: string;
  /** Its `diff --git` line. */
  header: string;
  isDeleted: boolean;
}

/** Without renames, a header names one path twice. */
function pathIn(header: string): string {
  const names = header.slice(NEXT_FILE.length - 1);
  return decodeUtf8(unquoted(names.slice(0, names.length >> 1)).slice("a/".length));
}

/** Passes a patch on, with what `replace` gives in place of each file that may hold secrets. */
export class Redactor extends Transform {
  /** The start of the current file's diff, buffered until it is known whether to show it. */
  private head = "";
  private isShown: boolean | null = null;
  /** The end of the last chunk, in which the next file's header may begin. */
  private carried = "";

  constructor(private readonly replace: (file: WithheldFile) => string) {
    super();
  }

  override _transform(chunk: Buffer, _: BufferEncoding, done: () => void): void {
    const [first = "", ...files] = (this.carried + chunk.toString("latin1")).split(NEXT_FILE);
    let latest = first;
    for (const file of files) {
      this.endFile(`${latest}\n`);
      latest = NEXT_FILE.slice(1) + file;
    }
    this.extendFile(latest.slice(0, -NEXT_FILE.length));
    this.carried = latest.slice(-NEXT_FILE.length);
    done();
  }

  override _flush(done: () => void): void {
    this.endFile(this.carried);
    done();
  }

  private send(text: string): void {
    if (text) this.push(Buffer.from(text, "latin1"));
  }

  private extendFile(text: string): void {
    if (this.isShown) this.send(text);
    if (this.isShown !== null) return;
    this.head += text;
    if (this.head.length >= HEAD_BYTES) this.decide();
  }

  private endFile(text: string): void {
    this.extendFile(text);
    if (this.isShown === null) this.decide();
    this.isShown = null;
  }

  private decide(): void {
    const { head } = this;
    const [header = "", change = ""] = head.split("\n", 2);
    const path = header.startsWith(NEXT_FILE.slice(1)) ? pathIn(header) : "";
    this.isShown = !(
      hasSecretName(path) ||
      leavesWorkTree(path) ||
      holdsPrivateKey(head.slice(0, HEAD_BYTES))
    );
    this.head = "";
    this.send(this.isShown ? head : this.replace({ path, header, isDeleted: change.startsWith("deleted ") }));
  }
}
