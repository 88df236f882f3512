/** The shapes that are stored in columns. They may gain fields; none may be renamed or removed. */

export const KINDS = ["developer", "service"] as const;
export type Kind = (typeof KINDS)[number];

export type Phase = "starting" | "running" | "paused" | "hibernated" | "terminated" | "exited";
export const ENDED_PHASES: Phase[] = ["terminated", "exited"];

export const VERBS = ["kill", "force-kill", "hibernate", "wake", "pause", "unpause"] as const;
export type Verb = (typeof VERBS)[number];

export type OperationStatus =
  | "awaiting-approval"
  | "running"
  | "blocked"
  | "succeeded"
  | "failed"
  | "rejected"
  | "expired"
  | "cancelled"
  | "superseded";

/** While an operation has one of these, it holds its agent. */
export const HOLDING_STATUSES: OperationStatus[] = ["running", "blocked"];

export const OUTCOMES = ["succeeded", "failed", "superseded", "cancelled", "exited"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type Role = "viewer" | "operator" | "approver" | "admin";
export type Channel = "web" | "cli" | "api" | "supervisor";

export interface Actor {
  type: "person" | "agent" | "system";
  id: string;
  name: string;
}

export interface Gate {
  by: Actor;
  reason: string | null;
  at: string;
  /** So that an unpause can lift the gates that were set together. */
  batchId: string;
}

export interface Exit {
  code: number | null;
  signal: string | null;
}

/** Opaque to everything but the driver that made it. */
export interface StoredHandle {
  version: number;
}

/** Who asked for the run that is starting, and the phase to fall back to if it does not start. */
export interface PendingLaunch {
  from: Phase | null;
  actor: Actor;
  channel: Channel;
  operationId: string | null;
}

export interface Approval {
  kind: "confirmation" | "standing";
  by: Actor;
}

export interface Step {
  name: string;
  status: "pending" | "running" | "blocked" | "succeeded" | "skipped" | "failed" | "cancelled";
  startedAt: string | null;
  endedAt: string | null;
  detail: string | null;
}

export interface OperationOptions {
  allowDirty: boolean;
  stop: boolean;
  escalate: boolean;
}

export interface ReceiptProcess {
  pid: number;
  name: string;
  /** Tells this process from a later one with the same pid. */
  start?: string;
  signal?: string | null;
  memoryBytes?: number;
  ports?: number[];
  reason?: string;
}

export interface Receipt {
  /** Ended by a stop, held by a freeze, or running again after a wake or unpause. */
  processes: ReceiptProcess[];
  survivors: ReceiptProcess[];
  spared: ReceiptProcess[];
  containers: { id: string; name: string }[];
  containment: string | null;
  rescueRef: string | null;
  /** The work tree that holds `rescueRef`. */
  repository: string | null;
  handoff: string | null;
  screenHash: string | null;
  /** What an operator should know and no other field says, such as a snapshot that failed. */
  warnings: string[];
}

export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };
