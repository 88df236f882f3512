import type { Budget } from "@/db/types";
import { usedOf } from "@/lib/model/budget";
import type { SpendReport } from "@/lib/model/shapes/spend";
import { formatTokens } from "@/lib/model/spend";
import { HOUR_MS } from "@/lib/util/clock";

export function unitOf({ total }: SpendReport): Budget["unit"] {
  return total?.costUsd === null ? "tokens" : "usd";
}

export function formatTick(unit: Budget["unit"], amount: number): string {
  return unit === "usd"
    ? `$${amount > 0 && amount < 1 ? amount.toFixed(amount < 0.01 ? 3 : 2) : formatTokens(amount)}`
    : formatTokens(amount);
}

/** Every hour or day of the report, also those in which nothing was spent. A day is the server's, and is held as UTC. */
export function seriesOf(report: SpendReport): { at: number; amount: number }[] {
  const unit = unitOf(report);
  const { by, since, timeZone, groups } = report;
  const dayOf = (time: number): number =>
    Date.parse(new Date(time).toLocaleDateString("sv-SE", { timeZone }));
  const amounts = new Map(groups.map(({ name, spend }) => [Date.parse(name), usedOf(unit, spend) ?? 0]));
  const step = by === "day" ? 24 * HOUR_MS : HOUR_MS;
  const [from, to] =
    by === "day" ? [dayOf(Date.parse(since)), dayOf(Date.now())] : [Date.parse(since), Date.now()];
  // Some time zones begin their hours on the half hour.
  const [known = from] = amounts.keys();
  const first = known - Math.ceil((known - from) / step) * step;
  return Array.from({ length: Math.max(1, Math.floor((to - first) / step) + 1) }, (_, index) => {
    const at = first + index * step;
    return { at, amount: amounts.get(at) ?? 0 };
  });
}
