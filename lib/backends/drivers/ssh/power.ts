import fs from "node:fs";
import path from "node:path";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { readJson, writePrivateFile } from "@/lib/util/files";
import { oneLine } from "@/lib/util/terminal-text";
import type { SshSettings } from "./settings";

const COMMAND_MS = 600_000;

/** For this long after the host was powered off, an observation may still name a run from before. */
const STALE_OBSERVATION_MS = 10_000;

type OffState = "asleep" | "released";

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

  /** Null while the host is taken to be up. */
  get offState(): OffState | null {
    return this.stored?.rest ?? null;
  }

  /** The state is stored before the command runs, because after a crash the host may no longer be there to ask. */
  async powerOff(state: OffState): Promise<void> {
    if (this.stored?.isDone && this.offState === state) return;
    writePrivateFile(this.file, JSON.stringify({ rest: state, isDone: false }));
    await this.run(state === "asleep" ? "sleep" : "release").catch((error) => {
      this.forget();
      throw error;
    });
    writePrivateFile(this.file, JSON.stringify({ rest: state, isDone: true }));
  }

  async powerOn(): Promise<void> {
    await this.run("wake");
    this.forget();
  }

  /** A live agent on the host means that another replica has woken it. */
  noteLiveAgent(): void {
    const writtenAt = fs.statSync(this.file, { throwIfNoEntry: false })?.mtimeMs;
    if (writtenAt && Date.now() - writtenAt > STALE_OBSERVATION_MS) this.forget();
  }

  private get stored(): { rest: OffState; isDone: boolean } | null {
    return readJson(this.file);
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
