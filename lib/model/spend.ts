import type { Spend } from "./shapes/spend";

export const LIST_PRICES = "Costs are at list prices, and are not a bill.";

/** Null if none is known. */
function sumOf(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : null;
}

export function sumSpend(parts: (Spend | null)[]): Spend | null {
  const known = parts.filter((part) => part !== null);
  if (known.length === 0) return null;
  const sum = (field: Exclude<keyof Spend, "isEstimate">): number | null =>
    sumOf(known.map((part) => part[field]));
  const costUsd = sum("costUsd");
  return {
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cacheReadTokens: sum("cacheReadTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    // Without the dust that adding fractions leaves.
    costUsd: costUsd === null ? null : Number(costUsd.toFixed(8)),
    costUsdPerHour: sum("costUsdPerHour"),
    isEstimate: costUsd !== null && known.some((part) => part.isEstimate || part.costUsd === null),
  };
}

/** All four kinds together. */
export function totalTokens(spend: Spend): number | null {
  return sumOf([spend.inputTokens, spend.outputTokens, spend.cacheReadTokens, spend.cacheWriteTokens]);
}

export function dearestFirst(a: Spend | null, b: Spend | null): number {
  const tokensOf = (spend: Spend | null): number => (spend && totalTokens(spend)) ?? 0;
  return (b?.costUsd ?? 0) - (a?.costUsd ?? 0) || tokensOf(b) - tokensOf(a);
}

// Made at first use: loading the locale data would slow every command.
let dollars: Intl.NumberFormat | undefined;
let compact: Intl.NumberFormat | undefined;

export function formatUsd(amount: number): string {
  dollars ??= new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
  return amount > 0 && amount < 0.005 ? "<$0.01" : dollars.format(amount);
}

export function formatTokens(count: number): string {
  compact ??= new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
  return compact.format(count);
}

/** "$21.80", "~$21.80" for an estimate, or "1.2M tokens" where there is no price. */
export function formatSpend(spend: Spend): string {
  if (spend.costUsd === null) return `${formatTokens(totalTokens(spend) ?? 0)} tokens`;
  const cost = formatUsd(spend.costUsd);
  return spend.isEstimate && !cost.startsWith("<") ? `~${cost}` : cost;
}
