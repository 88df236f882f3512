// Answers that every driver gives in the same way.
import { CurfewError } from "@/lib/util/errors";
import type { Observation, ProcessSummary, Run } from "./types";

/** For a candidate that went away between the listing and its adoption. */
export function candidateGone(message: string): CurfewError {
  return new CurfewError("NOT_FOUND", message, "Run `curfew adopt` to see what is there.");
}

export function allUnknown(runs: Run[], cause: string): Map<string, Observation> {
  return new Map(runs.map(({ runId }) => [runId, { state: "unknown", cause }]));
}

export function summarise({ pid, name, start, memoryBytes }: ProcessSummary): ProcessSummary {
  return { pid, name, start, memoryBytes };
}
