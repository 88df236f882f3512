import fs from "node:fs";
import path from "node:path";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import type { Run } from "./contract";

/** Texts that wait to be pasted, for a backend that cannot hold them. They are files, so that a paste is not repeated after a crash. */
export class StagedTexts {
  constructor(private readonly homeRoot: string) {}

  put(run: Run, id: string, text: string): void {
    writePrivateFile(this.file(run, id), text);
  }

  take(run: Run, id: string): string | null {
    const text = readIfPresent(this.file(run, id));
    fs.rmSync(this.file(run, id), { force: true });
    return text;
  }

  clear(run: Run): void {
    fs.rmSync(this.file(run, ""), { recursive: true, force: true });
  }

  private file({ runId }: Run, id: string): string {
    return path.join(this.homeRoot, "staged", runId, id);
  }
}
