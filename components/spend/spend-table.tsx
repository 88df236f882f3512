import Link from "next/link";
import type { ReactNode } from "react";
import { usedOf } from "@/lib/model/budget";
import type { SpendReport } from "@/lib/model/shapes/spend";
import { formatTokens } from "@/lib/model/spend";
import { formatRate, TOKEN_KINDS } from "@/lib/model/spend-wording";
import { capitalise } from "@/lib/util/format";
import { Name } from "../ui/text";
import { unitOf } from "./series";
import { SpendAmount } from "./spend-amount";

const MAX_ROWS = 200;
const TOKENS_CLASS = "w-26 text-right max-lg:hidden";

export function SpendTable({ report }: { report: SpendReport }): ReactNode {
  const { by, groups } = report;
  const unit = unitOf(report);
  const most = usedOf(unit, groups[0]?.spend ?? null) || 1;
  return (
    <table
      aria-label={`Spend by ${by}`}
      className="w-full table-fixed tabular-nums [&_tr>*]:truncate [&_tr>*]:pr-4 [&_tr>:first-child]:pl-4"
    >
      {groups.length > MAX_ROWS && (
        <caption className="caption-bottom border-t py-2 text-muted">
          The dearest {MAX_ROWS} of {groups.length}. <Name>curfew spend</Name> lists them all.
        </caption>
      )}
      <thead>
        <tr className="h-8 text-left text-faint text-xs [&>th]:font-medium">
          <th scope="col" className="sm:w-[24%]">
            {capitalise(by)}
          </th>
          <th scope="col" className="max-sm:w-20">
            Share
          </th>
          <th scope="col" className="w-28 text-right">
            Spent
          </th>
          <th scope="col" className="w-22 text-right max-sm:hidden">
            Now
          </th>
          {TOKEN_KINDS.map(({ word }) => (
            <th key={word} scope="col" className={TOKENS_CLASS}>
              {word}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {groups.slice(0, MAX_ROWS).map(({ key, name, spend }) => (
          <tr key={key ?? ""} className="h-9 border-t">
            <th scope="row" className="text-left font-medium">
              {by === "agent" ? (
                <Link prefetch={false} href={`/agents/${key}`} className="hover:underline">
                  <Name>{name}</Name>
                </Link>
              ) : (
                <bdi>{name}</bdi>
              )}
            </th>
            <td>
              <div
                className="h-2 rounded-xs bg-accent"
                style={{ width: `${((usedOf(unit, spend) ?? 0) / most) * 100}%` }}
              />
            </td>
            <td className="text-right">
              <SpendAmount spend={spend} />
            </td>
            <td className="text-right text-muted max-sm:hidden">{formatRate(spend)}</td>
            {TOKEN_KINDS.map(({ word, field }) => (
              <td key={word} className={`${TOKENS_CLASS} text-muted`}>
                {spend[field] === null ? "–" : formatTokens(spend[field])}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
