import type { Logger } from "pino";
import type { OpenDatabase, ReadOnlyDatabase } from "@/db/database";
import type { Reserve } from "@/db/reserve";
import type { AgentRow, UserRow } from "@/db/schema";
import type { Actor, Channel, Role } from "@/db/types";
import type { Backends } from "@/lib/backends/drivers/backends";
import type { Discoveries } from "@/lib/backends/drivers/discoveries";
import type { Harnesses } from "@/lib/backends/harnesses/registry";
import type { OtherTool } from "@/lib/backends/other-tools/tool";
import type { Config } from "@/lib/config/config";
import type { Home } from "@/lib/config/home";
import type { Integrity } from "@/lib/model/shapes/log";
import type { Checkpoints } from "@/lib/store/log/checkpoints";
import type { FutileAttempts } from "@/lib/store/log/futile-attempts";
import type { LogSearch } from "@/lib/store/log/search";
import type { RunRecord } from "@/lib/store/run-records";
import type { Clock } from "@/lib/util/clock";
import type { KeyedMutex } from "@/lib/util/keyed-mutex";
import type { Changes } from "./changes";
import type { Meters } from "./meters/meters";
import type { Patience } from "./patience";
import type { Replicas } from "./replicas/replicas";
import type { RightOfWay } from "./right-of-way";
import type { Auth } from "./sessions/sessions";
import type { SignInLimits } from "./sessions/sign-in-limits";
import type { StepsUnderWay } from "./steps-under-way";
import type { Vitals } from "./vitals";

/** What the layers below the supervisor may ask of it. */
export interface SupervisorHandle {
  readonly isRunning: boolean;
  readonly mutex: KeyedMutex;
  /** The runs that a step is sending signals to. */
  readonly stoppingRuns: Set<string>;
  readonly stepsUnderWay: StepsUnderWay;
  advanceSoon(): void;
  observeNow(run: Pick<AgentRow, "backend" | "runId">): Promise<void>;
  observeSoon(run: Pick<AgentRow, "backend" | "runId">): void;
  /** Runs a task unless something else is acting on the agent. If it is skipped, the next pass tries again. */
  whenFree(agentId: string, task: () => Promise<unknown>): void;
}

/** Everything that exists once per server. */
export interface Runtime {
  home: Home;
  config: Config;
  clock: Clock;
  packageRoot: string;
  version: string;
  /** Where programs on this machine reach the server. */
  localUrl: string;
  /** Where people reach it. */
  publicUrl: string;
  db: ReadOnlyDatabase;
  /** Only for `write`. */
  transact: OpenDatabase["write"];
  maintainDatabase(): Promise<void>;
  /** The log's last event when this server started. */
  startSeq: number;
  startedAt: Date;
  backends: Backends;
  discoveries: Discoveries;
  /** By run id: runs that have a record in the home folder, and that the database does not know. */
  forgotten: Map<string, RunRecord>;
  otherTools: OtherTool[];
  harnesses: Harnesses;
  auth: Auth;
  signInLimits: SignInLimits;
  agentRates: { admit(ctx: Context, kind: "reads" | "changes"): Promise<void> };
  futileAttempts: FutileAttempts;
  metrics: { scrape(): Promise<string> };
  checkpoints: Checkpoints;
  logSearch: LogSearch;
  reserve: Reserve | null;
  replicas: Replicas;
  rightOfWay: RightOfWay;
  changes: Changes;
  vitals: Vitals;
  meters: Meters;
  supervisor: SupervisorHandle;
  logger: Logger;
  /** The last check of the lifecycle log. */
  integrity: Integrity | null;
}

/** Who is calling a use case, and how. */
export interface Context {
  runtime: Runtime;
  actor: Actor;
  /** Null for an agent. An MCP client is an agent that also has its token's role. */
  role: Role | null;
  /** The person who is calling, or whose token an MCP client holds. */
  userId: string | null;
  /** When the caller's token expires. Nothing that it issues may outlast it. */
  expiresAt: Date | null;
  /** The one workspace that an agent is confined to. */
  workspace: string | null;
  channel: Channel;
  /** Set for a caller that has said how long it waits. */
  patience?: Patience | undefined;
}

export const SYSTEM: Actor = { type: "system", id: "curfew", name: "Curfew" };

export const SUPERVISOR = { actor: SYSTEM, channel: "supervisor" } as const;

export function systemContext(runtime: Runtime): Context {
  return {
    runtime,
    actor: SYSTEM,
    role: "admin",
    userId: null,
    expiresAt: null,
    workspace: null,
    channel: "supervisor",
  };
}

// Next.js evaluates modules more than once, so the one runtime lives on the global object.
const shared = globalThis as { curfewRuntime?: Runtime };

export function shareRuntime(runtime: Runtime): void {
  shared.curfewRuntime = runtime;
}

export function currentRuntime(): Runtime {
  if (!shared.curfewRuntime) throw new Error("The dashboard must be started with `curfew serve`.");
  return shared.curfewRuntime;
}

export function personContext(runtime: Runtime, { id, name, role }: UserRow, channel: Channel): Context {
  return {
    runtime,
    actor: { type: "person", id, name },
    role,
    userId: id,
    expiresAt: null,
    workspace: null,
    channel,
  };
}

export function agentContext(runtime: Runtime, { id, name, workspace }: AgentRow, channel: Channel): Context {
  return {
    runtime,
    actor: { type: "agent", id, name },
    role: null,
    userId: null,
    expiresAt: null,
    workspace,
    channel,
  };
}
