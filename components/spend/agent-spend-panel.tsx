import type { ReactNode } from "react";
import { Area, AreaChart, ReferenceLine, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { describeBudgetUse, formatAmount, usedOf } from "@/lib/model/budget";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatTokens } from "@/lib/model/spend";
import { describePlanWindow, formatRate, TOKEN_KINDS } from "@/lib/model/spend-wording";
import { DAY_MS } from "@/lib/util/clock";
import { sumBy } from "@/lib/util/collections";
import { IfAllowed } from "../data/me";
import { useSpend } from "../data/spend-queries";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { AREA_STYLE, AXIS_STYLE, TOOLTIP_STYLE } from "../ui/chart-style";
import { Fact, Facts, Panel } from "../ui/panel";
import { Name, Timestamp } from "../ui/text";
import { formatTick, unitOf } from "./series";
import { BudgetBar, caveatOf, SpendAmount } from "./spend-amount";

const QUARTER_MS = 900_000;
const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** Its running total, against its budget. */
function RunningTotal({ agent }: { agent: AgentView }): ReactNode {
  const query = useSpend({ agentId: agent.id, by: "quarter", since: "30d" });
  const report = query.data;
  const [first] = report?.groups ?? [];
  if (!report || !first) return null;
  const { budget } = agent;
  const unit = budget?.isEnforced ? budget.unit : unitOf(report);
  const end = agent.endedAt ? Date.parse(agent.endedAt) : query.dataUpdatedAt;
  let total = Math.max(
    0,
    (usedOf(unit, agent.spend) ?? 0) - sumBy(report.groups, ({ spend }) => usedOf(unit, spend) ?? 0),
  );
  const points = report.groups.flatMap(({ name, spend }) => {
    const [from, created] = [Date.parse(name), Date.parse(agent.createdAt)];
    const isFirstQuarter = !agent.adopted && created > from && created < from + QUARTER_MS;
    const before = { at: isFirstQuarter ? created : from, total };
    total += usedOf(unit, spend) ?? 0;
    return [before, { at: Math.min(end, from + QUARTER_MS), total }];
  });
  const format = end - Date.parse(first.name) > DAY_MS ? DAY : CLOCK;
  const label = (at: unknown): string => (at ? format.format(Number(at)) : "");
  return (
    <figure aria-label="Spend over time" className="h-28">
      <ResponsiveContainer initialDimension={{ width: 300, height: 112 }}>
        <AreaChart
          data={[...points, { at: end, total }]}
          margin={{ top: 8, right: 4, bottom: 0, left: 0 }}
          accessibilityLayer={false}
        >
          <XAxis
            {...AXIS_STYLE}
            dataKey="at"
            type="number"
            domain={["dataMin", "dataMax"]}
            // Within a few minutes, more than two would repeat a label.
            tickCount={end - (points[0]?.at ?? 0) < QUARTER_MS ? 2 : 4}
            tickFormatter={label}
            height={20}
          />
          <YAxis
            {...AXIS_STYLE}
            tickFormatter={(amount) => formatTick(unit, amount)}
            tickCount={3}
            width={42}
          />
          <Tooltip
            {...TOOLTIP_STYLE}
            labelFormatter={label}
            formatter={(amount) => formatAmount(unit, Number(amount))}
          />
          {budget?.unit === unit && (
            <ReferenceLine
              y={budget.limit}
              ifOverflow="extendDomain"
              stroke="var(--color-danger)"
              strokeDasharray="4 3"
            />
          )}
          <Area {...AREA_STYLE} name="Spent" dataKey="total" />
        </AreaChart>
      </ResponsiveContainer>
    </figure>
  );
}

export function AgentSpendPanel({ agent }: { agent: AgentView }): ReactNode {
  const { open } = useDialogs();
  const { spend, treeSpend, budget, model, planWindows } = agent;
  const mayRunAgain = agent.phase !== "terminated" && !agent.dismissed;
  if (!spend && !treeSpend && !mayRunAgain) return null;
  const tokens = TOKEN_KINDS.flatMap(({ word, field }) =>
    spend?.[field] ? `${formatTokens(spend[field])} ${word.toLowerCase()}` : [],
  );
  const rate = spend && formatRate(spend);
  return (
    <Panel title="Spend" aside={model && <Name>{model}</Name>}>
      <div className="space-y-3">
        <div className="flex items-center gap-2.5">
          {spend ? (
            <span className="font-semibold text-xl">
              <SpendAmount spend={spend} />
            </span>
          ) : (
            <span className="text-muted">Not known: no usage was read or reported.</span>
          )}
          {rate && <span className="text-muted">{rate} now</span>}
          {mayRunAgain && (
            <IfAllowed to="set budgets">
              <Button
                size="small"
                className="ml-auto"
                onClick={() => open({ kind: "budget", agentId: agent.id })}
              >
                {budget ? "Change budget…" : "Set a budget…"}
              </Button>
            </IfAllowed>
          )}
        </div>
        {spend && <RunningTotal agent={agent} />}
        {(spend || treeSpend || budget) && (
          <Facts>
            <Fact name="Budget">
              {budget && (
                <>
                  {describeBudgetUse(budget)}
                  {budget.source === "policy" && <span className="text-muted">, from its workspace</span>}
                  <BudgetBar budget={budget} className="mt-1 h-1.5" />
                  {budget.warning && <p className="mt-1 text-warn text-xs">{budget.warning}</p>}
                </>
              )}
            </Fact>
            <Fact name="With children">{treeSpend && <SpendAmount spend={treeSpend} />}</Fact>
            <Fact name="Tokens">{tokens.join(" · ")}</Fact>
            <Fact name="Plan">
              {planWindows.length > 0 &&
                planWindows.map((window) => (
                  <p key={window.minutes}>
                    {describePlanWindow(window)}
                    {window.resetsAt && (
                      <span className="text-muted">
                        , until <Timestamp at={window.resetsAt} withDay={false} />
                      </span>
                    )}
                  </p>
                ))}
            </Fact>
          </Facts>
        )}
        {spend && <p className="text-faint text-xs">{caveatOf(spend)}</p>}
      </div>
    </Panel>
  );
}
