import { once } from "node:events";
import path from "node:path";
import pLimit from "p-limit";
import type { Disk } from "@/lib/backends/git/disk";
import { RemoteDisk, type RemoteExec } from "@/lib/backends/git/remote-disk";
import type { Launch } from "@/lib/backends/processes/launch";
import { messageOf } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import { pollUntil } from "@/lib/util/wait";
import { BaseDriver, NO_CAPABILITIES } from "../base-driver";
import type {
  Adoption,
  Candidate,
  Driver,
  FreezeResult,
  Handle,
  Health,
  Inspection,
  Loss,
  Observation,
  ProcessSummary,
  Purpose,
  Retirement,
  Run,
  StopOptions,
  StopResult,
  Terminal,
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

const RECONNECT_MS = 1000;
const BOOT_MS = 180_000;

const handleOf = (run: Run): HostHandle | null => run.handle as HostHandle | null;

/** Carries the driver contract to the local drivers of another machine. */
export class SshDriver extends BaseDriver implements Driver {
  readonly capabilities = { ...NO_CAPABILITIES, spawn: true, adopt: true, terminal: true, freeze: true };
  readonly agentUrl: string | undefined;
  private readonly power: Power;
  /** A start must not come between finding the host empty and letting it go. */
  private readonly alone = pLimit(1);
  private readonly listeners = new Set<(runId: string) => void>();
  private connection: Promise<Connection> | null = null;

  constructor(
    private readonly name: string,
    private readonly settings: SshSettings,
    private readonly options: LocalOptions,
  ) {
    super();
    this.agentUrl = settings.url;
    this.power = new Power(name, settings, options.homeRoot);
  }

  async health(): Promise<Health> {
    const { rest } = this.power;
    return {
      status: "ok",
      detail: rest
        ? `${this.settings.host} is ${rest}, until an agent needs it.`
        : await this.ask("describe", []),
    };
  }

  override onDeath(listener: (runId: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async validate(launch: Launch): Promise<void> {
    // One that is at rest is checked once it has been woken.
    if (this.power.rest) return;
    await this.ask("validate", [launch]).catch((error) => {
      if (!isUnreachable(error) || !this.settings.wake) throw error;
    });
  }

  async spawn(run: Run, launch: Launch): Promise<Handle> {
    await this.awake();
    return this.ask("spawn", [run, launch]);
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const found = this.power.rest ? [] : await this.ask<Candidate[]>("discover", [known]);
    return found.map(({ id, name, directory, command, place }) => ({
      id,
      name,
      directory,
      command,
      place: `${this.name}, ${place}`,
    }));
  }

  adopt(run: Run, candidateId: string): Promise<Adoption> {
    return this.ask("adopt", [run, candidateId]);
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    if (runs.some(({ handle }) => handle)) this.power.noteAgent();
    try {
      const observations = await this.ask<[string, Observation][]>("observe", [runs]);
      // Its pids mean nothing on this machine.
      return new Map(
        observations.map(([runId, seen]) => [
          runId,
          seen.state === "alive" ? { ...seen, localProcesses: [] } : seen,
        ]),
      );
    } catch (error) {
      return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause: messageOf(error) }]));
    }
  }

  async inspect(run: Run): Promise<Inspection> {
    return this.isAtRest(run) ? { processes: [], spared: [] } : this.ask("inspect", [run]);
  }

  readScreen(run: Run, lines: number): Promise<string | null> {
    return this.ask("readScreen", [run, lines]);
  }

  override readTerminal(run: Run): Promise<Terminal | null> {
    return this.ask("readTerminal", [run]);
  }

  override stageText(run: Run, id: string, text: string): Promise<void> {
    return this.ask("stageText", [run, id, text]);
  }

  override pasteStaged(run: Run, id: string): Promise<void> {
    return this.ask("pasteStaged", [run, id]);
  }

  override pressKey(run: Run, key: string): Promise<void> {
    return this.ask("pressKey", [run, key]);
  }

  override discardStaged(run: Run, id: string): Promise<void> {
    return this.ask("discardStaged", [run, id]);
  }

  override eraseTyped(run: Run, count: number): Promise<void> {
    return this.ask("eraseTyped", [run, count]);
  }

  override attachCommand(run: Run): string[] | null {
    const command = handleOf(run)?.attachCommand;
    return command
      ? ["ssh", ...sshArguments(this.settings), "-t", "--", this.settings.host, shellJoin(command)]
      : null;
  }

  disk(_: Run, directory: string): Disk {
    const exec: RemoteExec = (command, stdout, abort) =>
      this.ask("execute", [command], {
        abort,
        onNews: (chunk: string) =>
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

  override lossOf(_: Run, purpose: Purpose): Loss | null {
    if (purpose !== "end" || !this.settings.release || this.power.rest === "released") return null;
    const description = `With its last agent, the machine ${this.name} is released. Only what git does not ignore is copied out first.`;
    return { description, takesWork: true, copy: "after" };
  }

  async stop(run: Run, { abort, beforeSignal, ...request }: StopOptions): Promise<StopResult> {
    // Its work must be read once more before its machine is let go.
    if (!run.handle && this.power.rest === "asleep" && this.lossOf(run, request.purpose)) await this.awake();
    if (this.isAtRest(run))
      return { survivors: [], spared: [], warnings: [], containment: "portable", exit: UNKNOWN_EXIT };
    return this.ask("stop", [run, request], { abort, onNews: beforeSignal });
  }

  override freezeObstacle(run: Run): string | null {
    return handleOf(run)?.freezeObstacle ?? null;
  }

  override freeze(run: Run): Promise<FreezeResult> {
    return this.ask("freeze", [run]);
  }

  override thaw(run: Run): Promise<ProcessSummary[]> {
    return this.ask("thaw", [run]);
  }

  async release(run: Run): Promise<void> {
    if (!this.isAtRest(run)) await this.ask("release", [run]);
  }

  override retire(_: Run, { purpose, others }: Retirement): Promise<string | null> {
    const { release, sleep } = this.settings;
    return this.alone(async () => {
      if (!release && !sleep) return null;
      const left = await others();
      if (left === "live") return `The machine ${this.name} stays up for its other agents.`;
      const isReleased = release && purpose === "end" && left === "none";
      if (!isReleased && (!sleep || this.power.rest === "released")) return null;
      await this.power.lower(isReleased ? "released" : "asleep");
      this.close();
      return `The machine ${this.name} was ${isReleased ? "released" : "put to sleep"}.`;
    });
  }

  override close(): void {
    this.connection?.then(({ close }) => close()).catch(() => {});
    this.connection = null;
  }

  /** Its agents were seen to be gone before it was let go. */
  private isAtRest({ handle }: Run): boolean {
    return !handle && this.power.rest !== null;
  }

  private awake(): Promise<void> {
    const answers = (): Promise<boolean> =>
      this.ask("describe", []).then(
        () => true,
        () => false,
      );
    return this.alone(async () => {
      if (!this.power.rest && (!this.settings.wake || (await answers()))) return;
      await this.power.raise();
      if (this.settings.wake) await pollUntil(answers, { timeoutMs: BOOT_MS });
    });
  }

  private async ask<Answer>(method: string, args: unknown[], options?: CallOptions): Promise<Answer> {
    const { rest } = this.power;
    if (rest) throw new Unreachable(`The machine ${this.name} is ${rest}.`, "Wake one of its agents first.");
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
      // Until then its failure answers every call, so that a host that is down is not hammered.
      onClose: () => setTimeout(forget, RECONNECT_MS).unref(),
    });
    return connection;
  }
}
