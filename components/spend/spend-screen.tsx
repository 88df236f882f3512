"use client";

import { Coins } from "lucide-react";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { LIST_PRICES } from "@/lib/model/spend";
import { formatRate } from "@/lib/model/spend-wording";
import { useSpend } from "../data/spend-queries";
import { EmptyState } from "../ui/empty-state";
import { FilterSelect } from "../ui/fields";
import { LoadState } from "../ui/load-state";
import { PANEL_CLASS } from "../ui/panel";
import { caveatOf, SpendAmount } from "./spend-amount";
import { SpendChart } from "./spend-chart";
import { SpendTable } from "./spend-table";

const PERIODS = ["today", "30d", "90d"] as const;
const GROUPS = ["issue", "workspace", "model"] as const;
const PERIOD_WORDS = { today: "Today", "30d": "Last 30 days", "90d": "Last 90 days" };

const PARSERS = {
  period: parseAsStringLiteral(PERIODS),
  by: parseAsStringLiteral(GROUPS),
  workspace: parseAsString,
};

export function SpendScreen(): ReactNode {
  const [{ period, by, workspace }, setView] = useQueryStates(PARSERS);
  const since = period === "today" ? undefined : (period ?? "7d");
  const overTime = useSpend({ since, workspace, by: since ? "day" : "hour" });
  const grouped = useSpend({ since, workspace, by: by ?? "agent" }).data;
  const workspaces = useSpend({ since, by: "workspace" }).data?.groups.map(({ name }) => name) ?? [];
  const report = overTime.data;
  const rate = report?.total && formatRate(report.total);
  return (
    <div className="space-y-2.5">
      <div className="flex flex-wrap items-center gap-2 pt-1">
        <h1 className="mr-auto font-semibold text-xl max-sm:w-full">Spend</h1>
        <FilterSelect
          label="Period"
          any="Last 7 days"
          value={period}
          options={PERIODS}
          nameOf={(one) => PERIOD_WORDS[one]}
          onChange={(period) => setView({ period })}
        />
        <FilterSelect
          label="Workspace"
          any="Workspace"
          value={workspace}
          options={workspaces}
          onChange={(workspace) => setView({ workspace })}
        />
        <FilterSelect
          label="Grouping"
          any="By agent"
          value={by}
          options={GROUPS}
          nameOf={(one) => `By ${one}`}
          onChange={(by) => setView({ by })}
        />
      </div>
      <div className={PANEL_CLASS}>
        {!report && <LoadState what="the spend" query={overTime} />}
        {report && !report.total && (
          <EmptyState
            icon={Coins}
            title="No spend is known for this period"
            text={`Curfew reads it from the transcripts of the agents on the fleet. ${LIST_PRICES}`}
          />
        )}
        {report?.total && (
          <div className="space-y-2 px-4 pt-3">
            <p className="flex flex-wrap items-baseline gap-x-3">
              <span className="font-semibold text-2xl">
                <SpendAmount spend={report.total} />
              </span>
              {rate && <span className="text-muted">{rate} now</span>}
              <span className="text-faint text-xs lg:ml-auto">
                {caveatOf(report.total)} Days begin at midnight, {report.timeZone}.
              </span>
            </p>
            <SpendChart report={report} />
          </div>
        )}
      </div>
      {grouped?.total && (
        <div className={PANEL_CLASS}>
          <SpendTable report={grouped} />
        </div>
      )}
    </div>
  );
}
