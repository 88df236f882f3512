import type { Alert, Spend } from "./shapes/spend";
import { formatSpend, formatTokens, formatUsd, totalTokens } from "./spend";

// Shared by the screens and the CLI's previews and receipts.

export const ALERT_STATUS_WORDS: Record<Alert["kind"], string> = {
  "over-budget": "Over budget",
  failing: "Failing",
  looping: "Looping",
  "rate-limited": "Rate-limited",
};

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

export function shortTask(task: string, length = 120): string {
  const characters = [...task];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : task;
}
