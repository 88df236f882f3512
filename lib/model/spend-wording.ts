import { formatDuration } from "@/lib/util/format";
import type { PlanWindowView, Spend } from "./shapes/spend";
import { formatSpend, formatTokens, formatUsd, totalTokens } from "./spend";

// Shared by the screens and the CLI's previews and receipts.

/** "$21.80 (1.2M tokens)", or whichever of the two is known. */
export function describeSpend(spend: Spend): string {
  const tokens = spend.costUsd === null ? null : totalTokens(spend);
  return formatSpend(spend) + (tokens === null ? "" : ` (${formatTokens(tokens)} tokens)`);
}

/** "$18/h", or null if it is not known to be spending. */
export function formatRate({ costUsdPerHour: rate }: Spend): string | null {
  if (!rate) return null;
  return `${formatUsd(rate >= 10 ? Math.round(rate) : rate).replace(/\.00$/, "")}/h`;
}

/** "62% of its 5 h window" */
export function describePlanWindow({ usedPercent, minutes }: PlanWindowView): string {
  return `${Math.round(usedPercent)}% of its ${minutes ? `${formatDuration(minutes * 60_000)} ` : ""}window`;
}

export const TOKEN_KINDS = [
  { word: "Input", field: "inputTokens" },
  { word: "Output", field: "outputTokens" },
  { word: "Cache read", field: "cacheReadTokens" },
  { word: "Cache write", field: "cacheWriteTokens" },
] as const;
