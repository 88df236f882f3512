import { once } from "node:events";
import path from "node:path";
import pLimit from "p-limit";
import type { Disk } from "@/lib/backends/git/disk";
import { RemoteDisk, type RemoteExec } from "@/lib/backends/git/remote-disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { messageOf } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import { pollUntil } from "@/lib/util/wait";
import { allUnknown } from "../answers";
import type {
  Adoption,
  Candidate,
  Driver,
  Freezer,
  Handle,
  Health,
  Hosting,
  Inspection,
  Loss,
  Observation,
  Purpose,
  Retirement,
  Run,
  StopOptions,
  StopResult,
  Terminal,
  Transcripts,
} from "../contract";
import type { LocalOptions } from "../local/machine";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { isUnreachable, Unreachable } from "../unreachable";
import type { CallOptions } from "./channel";
import { type Connection, connect } from "./connection";
import type { HostHandle } from "./helper";
import { Power } from "./power";
import { sshArguments } from "./routes";
import type { SshSettings } from "./settings";
import { remoteTranscripts } from "./transcripts";

const RECONNECT_MS = 1000;
const BOOT_MS = 180_000;

const handleOf = (run: Run): HostHandle | null => run.handle as HostHandle | null;

/** Forwards each call over SSH to `helper.ts`, which runs the local drivers on another machine. */
export class SshDriver implements Driver, Hosting {
  readonly isLocal = false;
  readonly canSpawn = true;
  readonly usesImages = false;
  readonly terminal: Terminal = {
    read: (...args) => this.call("readTerminal", args),
    stageText: (...args) => this.call("stageText", args),
    pasteStaged: (...args) => this.call("pasteStaged", args),
    discardStaged: (...args) => this.call("discardStaged", args),
    pressKey: (...args) => this.call("pressKey", args),
    eraseTyped: (...args) => this.call("eraseTyped", args),
  };
  readonly freezer: Freezer = {
    obstacle: (run) => handleOf(run)?.freezeObstacle ?? null,
    freeze: (run) => this.call("freeze", [run]),
    thaw: (run) => this.call("thaw", [run]),
  };
  readonly transcripts: Transcripts = remoteTranscripts((queries) => this.call("transcripts", [queries]));
  readonly hosting: Hosting = this;
  readonly agentUrl: string | undefined;
  private readonly power: Power;
  /** Keeps a spawn from coming between finding the host empty and powering it off. */
  private readonly powerLock = pLimit(1);
  private readonly listeners = new Set<(runId: string) => void>();
  private connection: Promise<Connection> | null = null;

  constructor(
    private readonly name: string,
    private readonly settings: SshSettings,
    private readonly options: LocalOptions,
  ) {
    this.agentUrl = settings.url;
    this.power = new Power(name, settings, options.homeRoot);
  }

  async health(): Promise<Health> {
    const { offState } = this.power;
    return {
      status: "ok",
      detail: offState
        ? `${this.settings.host} is ${offState}, until an agent needs it.`
        : await this.call("describe", []),
    };
  }

  onDeath(listener: (runId: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async validate(launch: Launch): Promise<void> {
    // A host that is powered off checks the launch when it has been woken.
    if (this.power.offState) return;
    await this.call("validate", [launch]).catch((error) => {
      if (!isUnreachable(error) || !this.settings.wake) throw error;
    });
  }

  async spawn(run: Run, launch: Launch): Promise<Handle> {
    await this.ensureAwake();
    return this.call("spawn", [run, launch]);
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const found = this.power.offState ? [] : await this.call<Candidate[]>("discover", [known]);
    return found.map(({ id, name, directory, command, place }) => ({
      id,
      name,
      directory,
      command,
      place: `${this.name}, ${place}`,
    }));
  }

  adopt(run: Run, candidateId: string): Promise<Adoption> {
    return this.call("adopt", [run, candidateId]);
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    if (runs.some(({ handle }) => handle)) this.power.noteLiveAgent();
    try {
      const observations = await this.call<[string, Observation][]>("observe", [runs]);
      // Its pids mean nothing on this machine.
      return new Map(
        observations.map(([runId, seen]) => [
          runId,
          seen.state === "alive" ? { ...seen, localProcesses: [] } : seen,
        ]),
      );
    } catch (error) {
      return allUnknown(runs, messageOf(error));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    return this.isPoweredOff(run) ? { processes: [], spared: [] } : this.call("inspect", [run]);
  }

  readScreen(run: Run, lines: number): Promise<string | null> {
    return this.call("readScreen", [run, lines]);
  }

  attachCommand(run: Run): string[] | null {
    const command = handleOf(run)?.attachCommand;
    return command
      ? ["ssh", ...sshArguments(this.settings), "-t", "--", this.settings.host, shellJoin(command)]
      : null;
  }

  disk(_: Run, directory: string): Disk {
    const exec: RemoteExec = (command, stdout, abort) =>
      this.call("execute", [command], {
        abort,
        onProgress: (chunk: string) =>
          stdout.write(Buffer.from(chunk, "base64")) || once(stdout, "drain", { signal: abort }),
      });
    const rescues = path.join(this.options.homeRoot, "rescues");
    return new RemoteDisk({
      id: `${this.name}:${directory}`,
      directory: directory.replace(/^~(?=\/|$)/, "."),
      exec,
      rescues,
    });
  }

  lossOf(_: Run, purpose: Purpose): Loss | null {
    if (purpose !== "end" || !this.settings.release || this.power.offState === "released") return null;
    const description = `With its last agent, the machine ${this.name} is released. Only what git does not ignore is copied out first.`;
    return { description, takesWork: true, copy: "after" };
  }

  async stop(run: Run, { abort, beforeSignal, ...options }: StopOptions): Promise<StopResult> {
    // Its work must be read once more before its machine is released.
    if (!run.handle && this.power.offState === "asleep" && this.lossOf(run, options.purpose))
      await this.ensureAwake();
    if (this.isPoweredOff(run))
      return { survivors: [], spared: [], warnings: [], containment: "portable", exit: UNKNOWN_EXIT };
    return this.call("stop", [run, options], { abort, onProgress: beforeSignal });
  }

  async release(run: Run): Promise<void> {
    if (!this.isPoweredOff(run)) await this.call("release", [run]);
  }

  retire(_: Run, { purpose, others }: Retirement): Promise<string | null> {
    const { release, sleep } = this.settings;
    return this.powerLock(async () => {
      if (!release && !sleep) return null;
      const left = await others();
      if (left === "live") return `The machine ${this.name} stays up for its other agents.`;
      const isReleased = release && purpose === "end" && left === "none";
      if (!isReleased && (!sleep || this.power.offState === "released")) return null;
      await this.power.powerOff(isReleased ? "released" : "asleep");
      this.close();
      return `The machine ${this.name} was ${isReleased ? "released" : "put to sleep"}.`;
    });
  }

  close(): void {
    this.connection?.then(({ close }) => close()).catch(() => {});
    this.connection = null;
  }

  /** The host is powered off only after its agents were seen to be gone, so it need not be asked about this run. */
  private isPoweredOff({ handle }: Run): boolean {
    return !handle && this.power.offState !== null;
  }

  private ensureAwake(): Promise<void> {
    const answers = (): Promise<boolean> =>
      this.call("describe", []).then(
        () => true,
        () => false,
      );
    return this.powerLock(async () => {
      if (!this.power.offState && (!this.settings.wake || (await answers()))) return;
      await this.power.powerOn();
      if (this.settings.wake) await pollUntil(answers, { timeoutMs: BOOT_MS });
    });
  }

  private async call<Answer>(method: string, args: unknown[], options?: CallOptions): Promise<Answer> {
    const { offState } = this.power;
    if (offState)
      throw new Unreachable(`The machine ${this.name} is ${offState}.`, "Wake one of its agents first.");
    this.connection ??= this.connect();
    return (await (await this.connection).channel.call(method, args, options)) as Answer;
  }

  private connect(): Promise<Connection> {
    const forget = (): void => {
      if (this.connection === connection) this.connection = null;
    };
    const connection = connect({
      name: this.name,
      settings: this.settings,
      packageRoot: this.options.packageRoot,
      homeRoot: this.options.homeRoot,
      onEnded: (runId) => {
        for (const listener of this.listeners) listener(runId);
      },
      // Until `forget` runs, calls fail at once with the same error, so a host that is down is not hammered.
      onClose: () => setTimeout(forget, RECONNECT_MS).unref(),
    });
    return connection;
  }
}
