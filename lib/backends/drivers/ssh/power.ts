import fs from "node:fs";
import path from "node:path";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { oneLine } from "@/lib/util/terminal-text";
import type { SshSettings } from "./settings";

const COMMAND_MS = 600_000;

/** For this long, a look may still be at an agent from before the host was let go. */
const STALE_SIGHT_MS = 10_000;

export type Rest = "asleep" | "released";

/** Runs a host's `release`, `sleep` and `wake` commands on Curfew's machine, and remembers which came last. */
export class Power {
  private readonly file: string;

  constructor(
    private readonly name: string,
    private readonly settings: SshSettings,
    homeRoot: string,
  ) {
    this.file = path.join(homeRoot, "hosts", name);
  }

  get rest(): Rest | null {
    return this.remembered?.rest ?? null;
  }

  /** It is on record first, because the host may be gone by the time that a crash is recovered from. */
  async lower(rest: Rest): Promise<void> {
    if (this.remembered?.isDone && this.rest === rest) return;
    writePrivateFile(this.file, JSON.stringify({ rest, isDone: false }));
    await this.run(rest === "asleep" ? "sleep" : "release").catch((error) => {
      this.forget();
      throw error;
    });
    writePrivateFile(this.file, JSON.stringify({ rest, isDone: true }));
  }

  async raise(): Promise<void> {
    await this.run("wake");
    this.forget();
  }

  /** An agent that runs there shows that another replica has woken the host since. */
  noteAgent(): void {
    const writtenAt = fs.statSync(this.file, { throwIfNoEntry: false })?.mtimeMs;
    if (writtenAt && Date.now() - writtenAt > STALE_SIGHT_MS) this.forget();
  }

  private get remembered(): { rest: Rest; isDone: boolean } | null {
    return JSON.parse(readIfPresent(this.file) ?? "null");
  }

  private forget(): void {
    fs.rmSync(this.file, { force: true });
  }

  private async run(action: "release" | "sleep" | "wake"): Promise<void> {
    const line = this.settings[action];
    if (!line) return;
    const env = { ...process.env, CURFEW_BACKEND: this.name, CURFEW_HOST: this.settings.host };
    const { status, stderr } = await exec("/bin/sh", ["-c", line], { env, timeoutMs: COMMAND_MS }).catch(
      (error) => ({ status: 1, stderr: messageOf(error) }),
    );
    if (status === 0) return;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `the ${action} command of ${this.name} failed (${oneLine(stderr).trim().slice(-300) || `exit status ${status}`}).`,
      action === "wake"
        ? "Mend it, and try again."
        : "Its machine may still be running. Mend that, and kill the agent again to retry.",
    );
  }
}
