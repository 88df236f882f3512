import type { Actor, Budget } from "@/db/types";
import type { Spend } from "./shapes/spend";
import { formatTokens, formatUsd, totalTokens } from "./spend";

/** The share of a budget at which people are warned. */
export const WARN_AT = 0.8;

/** Who freezes an agent at its limit. */
export const BUDGET_ACTOR: Actor = { type: "policy", id: "policy:budget", name: "Budget" };

const NUMBER = String.raw`(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)`;
const DOLLARS = new RegExp(String.raw`^(?:\$ ?${NUMBER}|${NUMBER} ?(?:usd|dollars?|\$))$`);
const TOKENS = new RegExp(`^${NUMBER} ?([kmb]?) ?tokens?$`);
const BARE = new RegExp(`^${NUMBER} ?[kmb]?$`);
const SCALES: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9 };
const MAX_LIMIT = 1e15;

const amountOf = (digits = ""): number => Number(digits.replaceAll(",", ""));

export function limitProblem({ unit, limit }: Budget): string | null {
  if (limit > MAX_LIMIT) return "is too large";
  if (unit === "usd") return limit >= 0.01 ? null : "must be at least $0.01";
  return limit >= 1 && Number.isInteger(limit) ? null : "must be a whole number of tokens, at least 1";
}

/** Reads `$5`, `5usd` or `2M tokens`. A string says what is wrong, and follows the word "budget". */
export function parseBudget(given: string): Budget | string {
  const text = given.trim().toLowerCase().replace(/\s+/g, " ");
  const [dollars, tokens] = [text.match(DOLLARS), text.match(TOKENS)];
  const budget: Budget | null = dollars
    ? { unit: "usd", limit: amountOf(dollars[1] ?? dollars[2]) }
    : tokens && { unit: "tokens", limit: Math.round(amountOf(tokens[1]) * (SCALES[tokens[2] ?? ""] ?? 1)) };
  if (budget) return limitProblem(budget) ?? budget;
  return BARE.test(text)
    ? 'is ambiguous without a unit: write $5 or 5usd for dollars, or "2M tokens"'
    : 'must be dollars or tokens, such as $5, 5usd or "2M tokens"';
}

export function formatAmount(unit: Budget["unit"], amount: number): string {
  return unit === "usd" ? formatUsd(amount) : `${formatTokens(amount)} tokens`;
}

export function formatBudget({ unit, limit }: Budget): string {
  return formatAmount(unit, limit);
}

/** Unrounded, so that `parseBudget` reads the same budget back. */
export function budgetAsTyped({ unit, limit }: Budget): string {
  if (unit === "usd") return `$${limit}`;
  const [suffix, scale] = limit % 1e5 === 0 && limit >= 1e6 ? ["M", 1e6] : limit % 1e3 ? ["", 1] : ["k", 1e3];
  return `${limit / scale}${suffix} tokens`;
}

/** Null where it is not known in that unit. */
export function usedOf(unit: Budget["unit"], spend: Spend | null): number | null {
  return spend && (unit === "usd" ? spend.costUsd : totalTokens(spend));
}

/** "$4.10 of $5.00", or only the limit where nothing is known. */
export function describeBudgetUse(budget: Budget & { used: number | null }): string {
  const { unit, used } = budget;
  return `${used === null ? "" : `${formatAmount(unit, used)} of `}${formatBudget(budget)}`;
}

/** One that leaves as much again as the present one gave. */
export function higherBudget({ unit, limit, used }: Budget & { used: number | null }): Budget {
  const enough = (used ?? 0) + limit;
  const step = 10 ** Math.max(0, Math.floor(Math.log10(enough)) - 1);
  return { unit, limit: Math.ceil(enough / step) * step };
}
