import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Cgroup } from "@/lib/backends/processes/cgroup";
import type { Claim } from "@/lib/backends/processes/claim";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import { MARKER_VARIABLE } from "@/lib/backends/processes/marks";
import { idOf, type ProcessInfo } from "@/lib/backends/processes/types";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { pollUntil } from "@/lib/util/wait";
import type { ExitStatus, Handle, Run } from "../contract";
import { launchScript } from "./launch-script";

const SCRIPTS = ["wrapper.sh", "recorder.sh"];
const START_TIMEOUT_MS = 20_000;

export const UNKNOWN_EXIT: ExitStatus = { code: null, signal: null };

export function signalName(number: number): string | null {
  return Object.entries(os.constants.signals).find(([, value]) => value === number)?.[0] ?? null;
}

function markerFor(run: Run): string {
  return `${run.agentId}/${run.runId}`;
}

/** The files that Curfew and `wrapper.sh` share: one folder per run, and an exit file beside it. */
export class RunFolders {
  private readonly root: string;
  private readonly scripts: string;

  constructor(homeRoot: string, packageRoot: string) {
    this.root = path.join(homeRoot, "runs");
    this.scripts = path.join(homeRoot, "libexec");
    fs.mkdirSync(this.root, { recursive: true, mode: 0o700 });
    // A shell reads its script as it goes, so agents run copies that an upgrade does not rewrite.
    for (const script of SCRIPTS) {
      const source = fs.readFileSync(
        path.join(packageRoot, "lib", "backends", "drivers", "local", script),
        "utf8",
      );
      writePrivateFile(path.join(this.scripts, script), source);
    }
  }

  file(run: Run, name = ""): string {
    return path.join((run.handle as LocalHandle | null)?.claim.runs ?? this.root, run.runId, name);
  }

  wasLaunched(run: Run): boolean {
    return fs.existsSync(this.file(run, "wrapper.pid"));
  }

  /** Writes the launch script, and returns the command that runs it. That command holds no user text. */
  prepare(run: Run, launch: Launch, output: "terminal" | "file", cgroup: Cgroup | null): string[] {
    const script = launchScript(launch, {
      folder: this.file(run),
      cgroup: cgroup?.folder,
      agentId: run.agentId,
      isReturning: run.adopted,
    });
    writePrivateFile(this.file(run, "launch.sh"), script, {
      durable: false,
    });
    const wrapper = path.join(this.scripts, "wrapper.sh");
    return [
      "/usr/bin/env",
      `${MARKER_VARIABLE}=${markerFor(run)}`,
      "/bin/sh",
      wrapper,
      this.file(run),
      output,
    ];
  }

  /** Waits for the run to start, and identifies its processes. Pid files are checked, since pids are reused. */
  async awaitClaim(run: Run): Promise<Claim> {
    const started = await pollUntil(() => this.readPid(run, "main") || this.readExit(run), {
      timeoutMs: START_TIMEOUT_MS,
    });
    if (!started) throw new Error(`The agent did not start within ${START_TIMEOUT_MS / 1000} s.`);

    const identify = (name: string, parent: ProcessInfo | null): ProcessInfo | null => {
      const info = inspector().read(this.readPid(run, name));
      if (!info) return null;
      const isMarked = inspector().environment(info.pid)?.[MARKER_VARIABLE] === markerFor(run);
      // macOS hides a shell's environment. No other process has this run's folder for an argument.
      const isWrapper =
        name === "wrapper" &&
        commandLineOf(info.pid)
          .join(" ")
          .includes(`wrapper.sh ${this.file(run)}`);
      return isMarked || isWrapper || info.parentPid === parent?.pid ? info : null;
    };
    const wrapper = identify("wrapper", null);
    const main = identify("main", wrapper);
    const helpers = [wrapper, identify("recorder", wrapper)].flatMap((info) => (info ? [idOf(info)] : []));
    return {
      main: main && idOf(main),
      leader: wrapper ? idOf(wrapper) : { pid: this.readPid(run, "wrapper"), start: "ended" },
      helpers,
      shell: null,
      host: null,
      cgroup: readIfPresent(this.file(run, "cgroup"))?.slice(0, -1) ?? null,
      adopted: false,
      runs: this.root,
    };
  }

  readExit(run: Run): ExitStatus | null {
    const [, how, text] = readIfPresent(`${this.file(run)}.exit`)?.match(/^(exit|signal) (\d+)\n/) ?? [];
    if (!how) return null;
    const status = Number(text);
    const signal = how === "signal" && status > 128 ? signalName(status - 128) : null;
    return signal ? { code: null, signal } : { code: status, signal: null };
  }

  onExit(listener: (runId: string) => void): () => void {
    try {
      const watcher = fs.watch(
        this.root,
        (_, name) =>
          name?.endsWith(".exit") &&
          fs.existsSync(path.join(this.root, name)) &&
          listener(path.basename(name, ".exit")),
      );
      watcher.on("error", () => watcher.close());
      return () => watcher.close();
    } catch {
      // Out of inotify watches: the supervisor's regular pass still sees every death.
      return () => {};
    }
  }

  /** Off the main thread, since a batch deletes hundreds of files. */
  async remove(run: Run): Promise<void> {
    await fs.promises.rm(this.file(run), { recursive: true, force: true, maxRetries: 3 });
    await fs.promises.rm(`${this.file(run)}.exit`, { force: true });
  }

  private readPid(run: Run, name: string): number {
    return Number(readIfPresent(this.file(run, `${name}.pid`))?.match(/^(\d+)\n/)?.[1] ?? 0);
  }
}

export interface LocalHandle extends Handle {
  version: 1;
  claim: Claim;
}
