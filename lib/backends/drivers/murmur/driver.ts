import { setTimeout as sleep } from "node:timers/promises";
import type { Disk } from "@/lib/backends/git/disk";
import type { Activity } from "@/lib/backends/harnesses/activity";
import type { Launch } from "@/lib/backends/processes/launch";
import { keyBy } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { listSome } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { candidateGone } from "../answers";
import type {
  Adoption,
  Candidate,
  Driver,
  Handle,
  Health,
  Hosting,
  Inspection,
  Loss,
  Messenger,
  Observation,
  Purpose,
  Run,
  StopOptions,
  StopResult,
} from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { Unreachable } from "../unreachable";
import { type Listed, MurmurCli } from "./cli";
import type { MurmurSettings } from "./settings";

const ENDED = ["completed", "failed", "canceled"];
const IDLE_PHASES = ["idle", "task-complete", "sleeping"];
const WORKING_PHASES = ["starting", "running", "checks-pending"];

/** It is a hosted service, so it is not asked at every look. */
const LISTING_FRESH_MS = 3000;
const CHANGE_MS = 20_000;
const CHANGE_POLL_MS = 500;

function activityOf(phase: string): Activity {
  return WORKING_PHASES.includes(phase) ? "working" : IDLE_PHASES.includes(phase) ? "idle" : "unknown";
}

const slugOf = (run: Run): string => run.origin ?? "";

/** Agents on murmur's VMs, through its CLI. The phase that murmur reports is the only evidence. */
export class MurmurDriver implements Driver, Messenger, Hosting {
  readonly isLocal = false;
  readonly canSpawn = false;
  readonly usesImages = false;
  readonly isExperimental = true;
  readonly messenger: Messenger = this;
  readonly hosting: Hosting = this;
  private readonly cli: MurmurCli;
  private listing: { at: number; agents: Promise<Listed[]> } | null = null;
  private lastListed: Listed[] = [];

  constructor(private readonly settings: MurmurSettings) {
    this.cli = new MurmurCli(settings);
  }

  async health(): Promise<Health> {
    if (!this.cli.program && !this.settings.program)
      return { status: "missing", detail: "murmur is not on the server's PATH." };
    await this.list();
    return { status: "ok", detail: this.cli.program ?? "" };
  }

  async validate(_: Launch, run?: Run): Promise<void> {
    const phase = await this.cli.phase(run ? slugOf(run) : "");
    if (ENDED.includes(phase))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `murmur says that it is ${phase}, and its VM has gone.`,
        "Start a new one with murmur.",
      );
  }

  async spawn(run: Run): Promise<Handle> {
    if ((await this.cli.phase(slugOf(run))) === "sleeping") await this.cli.act(["wake"], slugOf(run));
    await this.untilPhase(run, (phase) => phase !== "sleeping");
    return { version: 1 };
  }

  async discover(): Promise<Candidate[]> {
    if (!this.cli.program) return [];
    return (await this.list())
      .filter(({ phase }) => !ENDED.includes(phase))
      .map(({ slug, phase }) => ({
        id: `vm_${sha256(`${this.settings.directory} ${this.settings.workspace} ${slug}`).slice(0, 10)}`,
        origin: slug,
        parentOrigin: slug.match(/^(.+)\//)?.[1],
        name: slug,
        place: `murmur, ${phase}`,
        directory: `murmur:${slug}`,
        command: ["murmur", slug],
        isAgent: true,
      }));
  }

  async adopt(_: Run, candidateId: string): Promise<Adoption> {
    const found = (await this.discover()).find(({ id }) => id === candidateId);
    if (!found) throw candidateGone("That agent has ended.");
    return {
      handle: { version: 1 },
      launch: { command: found.command, directory: found.directory, env: {} },
      obstacle: null,
    };
  }

  async observe(runs: Run[]): Promise<Map<string, Observation>> {
    const listed = await this.list().then((agents) => keyBy(agents, ({ slug }) => slug), messageOf);
    return new Map(
      runs.map((run): [string, Observation] => {
        const found = typeof listed === "string" ? undefined : listed.get(slugOf(run));
        if (!run.handle || (found && ENDED.includes(found.phase)))
          return [run.runId, { state: "gone", exit: UNKNOWN_EXIT, leftovers: 0 }];
        // Not listed does not mean gone: the CLI may be signed in to another account or workspace.
        if (!found)
          return [
            run.runId,
            { state: "unknown", cause: typeof listed === "string" ? listed : "murmur no longer lists it." },
          ];
        const reported = {
          activity: activityOf(found.phase),
          evidence: `murmur says that it is ${found.phase}.`,
        };
        const usage = { cpuMs: 0, memoryBytes: 0, processCount: 0, localProcesses: [] };
        return [
          run.runId,
          {
            state: "alive",
            ...usage,
            held: false,
            screen: null,
            reported,
            task: found.progress,
            costUsd: found.costUsd,
          },
        ];
      }),
    );
  }

  /** A follow-up, such as a comment on its pull request, wakes a sleeping agent. */
  async observeDormant(runs: Run[]): Promise<Map<string, Handle | "ended">> {
    const changed = new Map<string, Handle | "ended">();
    const isDormant = (phase: string): boolean => phase === "sleeping" || phase === "destroying";
    // The backend's health check reports a murmur that cannot be asked.
    const listed = keyBy(await this.list().catch(() => []), ({ slug }) => slug);
    for (const run of runs) {
      if (isDormant(listed.get(slugOf(run))?.phase ?? "sleeping")) continue;
      // The listing may be from before it was put to sleep.
      const phase = await this.cli.phase(slugOf(run)).catch(() => null);
      if (phase && !isDormant(phase))
        changed.set(run.runId, ENDED.includes(phase) ? "ended" : { version: 1 });
    }
    return changed;
  }

  async inspect(): Promise<Inspection> {
    return { processes: [], spared: [] };
  }

  async readScreen(run: Run): Promise<string | null> {
    return (run.handle && this.lastListed.find(({ slug }) => slug === slugOf(run))?.progress) || null;
  }

  async send(run: Run, text: string): Promise<void> {
    // A leading space keeps a dash from being read as a flag.
    await this.cli.act(["session", "send"], slugOf(run), text.replace(/^-/, " -"));
  }

  disk({ agentId }: Run): Disk {
    return {
      id: agentId,
      checkWork: async () => ({ state: "unreadable", cause: "murmur gives no access to its VM" }),
      diff: async () => null,
      rescue: async () => null,
    };
  }

  lossOf(run: Run, purpose: Purpose): Loss | null {
    if (purpose !== "end" || !run.origin) return null;
    const below = this.lastListed.filter(
      ({ slug, phase }) => slug.startsWith(`${run.origin}/`) && !ENDED.includes(phase),
    );
    const children = below.length > 0 ? ` It cancels ${listSome(below.map(({ slug }) => slug))} too.` : "";
    return {
      description: `murmur destroys its VM, and all work that was not pushed is lost.${children}`,
      takesWork: true,
      copy: "never",
    };
  }

  wakeNote(): string {
    return "murmur starts its VM again, with its disk and conversation.";
  }

  async stop(run: Run, { purpose, abort, beforeSignal }: StopOptions): Promise<StopResult> {
    const result = {
      survivors: [],
      spared: [],
      warnings: [],
      exit: UNKNOWN_EXIT,
      containment: "service" as const,
    };
    if (!run.origin) return result;
    const isStopped = (phase: string): boolean =>
      ENDED.includes(phase) || (purpose === "suspend" && phase === "sleeping");
    this.listing = null;
    const before = await this.cli.phase(run.origin);
    if (!isStopped(before) && before !== "destroying") {
      await beforeSignal([]);
      await this.cli.act([purpose === "end" ? "kill" : "sleep"], run.origin);
    }
    const phase = await this.untilPhase(run, isStopped, abort);
    return { ...result, proof: `murmur says that it is ${phase}.` };
  }

  async release(): Promise<void> {}

  private async untilPhase(
    run: Run,
    isWanted: (phase: string) => boolean,
    signal?: AbortSignal,
  ): Promise<string> {
    for (
      const deadline = performance.now() + CHANGE_MS;
      ;
      await sleep(CHANGE_POLL_MS, undefined, { signal })
    ) {
      const phase = await this.cli.phase(slugOf(run));
      this.listing = null;
      if (isWanted(phase)) return phase;
      if (performance.now() > deadline)
        throw new Unreachable(`murmur still says that it is ${phase}.`, "Check it with `murmur status`.");
    }
  }

  private list(): Promise<Listed[]> {
    if (this.listing && performance.now() - this.listing.at < LISTING_FRESH_MS) return this.listing.agents;
    // While the call is under way, it counts as fresh.
    const listing = { at: Number.POSITIVE_INFINITY, agents: this.cli.list() };
    listing.agents
      .then((agents) => Object.assign(this, { lastListed: agents }))
      .catch(() => {})
      .finally(() => Object.assign(listing, { at: performance.now() }));
    this.listing = listing;
    return listing.agents;
  }
}
