import clsx from "clsx";
import type { ReactNode } from "react";
import { describeBudgetUse, WARN_AT } from "@/lib/model/budget";
import type { BudgetView } from "@/lib/model/shapes/budget";
import type { Spend } from "@/lib/model/shapes/spend";
import { formatSpend, LIST_PRICES } from "@/lib/model/spend";
import { describeSpend } from "@/lib/model/spend-wording";

export function caveatOf({ costUsd, isEstimate }: Spend): string {
  if (costUsd === null) return "No price is known for this model.";
  return isEstimate ? `An estimate: not every model has a known price. ${LIST_PRICES}` : LIST_PRICES;
}

export function SpendAmount({ spend }: { spend: Spend }): ReactNode {
  return (
    <span className="whitespace-nowrap tabular-nums" title={`${describeSpend(spend)}. ${caveatOf(spend)}`}>
      {formatSpend(spend)}
    </span>
  );
}

export function BudgetBar({ budget, className }: { budget: BudgetView; className: string }): ReactNode {
  const share = (budget.used ?? 0) / budget.limit;
  const label = `Budget: ${describeBudgetUse(budget)}`;
  return (
    <span
      role="img"
      aria-label={label}
      title={label}
      className={clsx("block overflow-hidden rounded-full bg-ink/12", className)}
    >
      <span
        className={clsx(
          "block h-full",
          share >= 1 ? "bg-danger" : share >= WARN_AT ? "bg-warn" : "bg-accent",
        )}
        style={{ width: `${Math.min(100, share * 100)}%` }}
      />
    </span>
  );
}
