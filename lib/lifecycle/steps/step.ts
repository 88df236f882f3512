import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Blocker, Receipt } from "@/db/types";
import { currentStepIndex } from "@/lib/model/progress";
import type { Runtime } from "@/lib/runtime/runtime";
import { msSince } from "@/lib/util/clock";

export interface Progress {
  detail: string;
  receipt?: Partial<Receipt>;
  /** Runs in the transaction that records this. */
  commit?(tx: Transaction): Promise<void>;
}

export interface StepResult extends Progress {
  /** `waiting` and `blocked` both run the step again later, and a person can settle a block. */
  status: "succeeded" | "skipped" | "failed" | "cancelled" | "waiting" | "blocked";
  blockedOn?: Blocker;
  /** For a block: false while the agent itself is resolving it. */
  needsPerson?: boolean;
  warnings?: string[];
  /** For a block whose check is costly: how long until it is run again. */
  retryMs?: number;
  /** Ends that wait early. It is asked after each write and once a second, so it must cost next to nothing. */
  isOutdated?(): Promise<boolean>;
}

export interface StepContext {
  runtime: Runtime;
  operation: OperationRow;
  agent: AgentRow;
  /** Fires when the operation is superseded or the server stops. */
  abort: AbortSignal;
  /** Stores progress in the middle of a step. Throws if the operation no longer holds its agent. */
  report(progress: Progress): Promise<void>;
  /** For a kill that may turn into force only with an approval of its own. */
  forceApproval: { wasAsked(): Promise<boolean>; ask(tx: Transaction): Promise<void> };
}

/** A step can be cut off at any point and run again, so it must be safe to repeat. */
export type StepFunction = (context: StepContext) => Promise<StepResult>;

export function stepAgeMs({ runtime, operation: { steps } }: StepContext): number {
  return msSince(runtime.clock, new Date(steps[currentStepIndex(steps)]?.startedAt ?? ""));
}
