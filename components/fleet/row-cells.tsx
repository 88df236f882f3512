import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { formatSpend } from "@/lib/model/spend";
import { formatRate } from "@/lib/model/spend-wording";
import { describeWork, leadingAlertOf } from "@/lib/model/status";
import { VERB_WORDS } from "@/lib/model/wording";
import { capitalise, describeExit } from "@/lib/util/format";
import { AgentStatus } from "../agent/agent-status";
import { AlertDetail } from "../agent/alerts";
import { RowQuestion } from "../question/row-question";
import { BackAt } from "../shell/next-curfew";
import { RaiseBudget } from "../spend/raise-budget";
import { BudgetBar, SpendAmount } from "../spend/spend-amount";
import { Countdown, Name } from "../ui/text";

/** What Curfew has to say about the agent, where that matters more than its own last line. */
function noteOn({ operation, gate, phase, exit, interrupted }: AgentView): string | null {
  if (operation) return operation.detail ?? `Step ${operation.step} of ${operation.stepCount}`;
  if (interrupted)
    return gate ? `Paused by ${gate.by.name} before the restart` : "It was running before the restart";
  if (phase === "exited") return capitalise(describeExit(exit));
  const paused = phase === "running" ? "Still runs, though paused" : "Paused";
  return gate && `${paused} by ${gate.by.name}${gate.reason ? `: ${gate.reason}` : ""}`;
}

export function StatusCell({ agent }: { agent: AgentView }): ReactNode {
  const [next] = agent.scheduled;
  return (
    <div className="flex gap-x-2 sm:flex-col">
      <Status agent={agent} />
      {next && (
        <Link
          prefetch={false}
          href={`/operations/${next.operationId}`}
          className="w-fit whitespace-nowrap text-accent text-xs hover:underline"
        >
          {VERB_WORDS[next.verb].label} <Countdown to={next.at} />
        </Link>
      )}
      {!next && (agent.phase === "hibernated" || agent.phase === "paused") && <BackAt agentId={agent.id} />}
    </div>
  );
}

function Status({ agent }: { agent: AgentView }): ReactNode {
  const status = <AgentStatus agent={agent} />;
  if (!agent.operationId)
    return (
      <div className="flex" title={agent.vitals?.evidence}>
        {status}
      </div>
    );
  return (
    <Link prefetch={false} href={`/operations/${agent.operationId}`} className="flex w-fit hover:underline">
      {status}
    </Link>
  );
}

export function Checkout({ agent: { repository } }: { agent: AgentView }): ReactNode {
  if (!repository) return null;
  const text = `${repository.name} · ${repository.branch ?? "detached"}`;
  return (
    <span className="truncate text-faint" title={`${text}\n${repository.path}`}>
      <Name>{text}</Name>
    </span>
  );
}

export function WorkCell({ agent }: { agent: AgentView }): ReactNode {
  const { work } = agent;
  const isAtRisk = work && (work.fileCount > 0 || work.underWay);
  return (
    <div className="flex flex-col text-xs">
      <span className={clsx("truncate", isAtRisk ? "text-warn" : work?.unpushed ? "text-ink" : "text-faint")}>
        {describeWork(work)}
      </span>
      <Checkout agent={agent} />
    </div>
  );
}

function RequestLink({ agent: { request } }: { agent: AgentView }): ReactNode {
  if (!request) return null;
  return (
    <Link
      prefetch={false}
      href={`/approvals/${request.id}`}
      className="mr-2 font-medium text-accent hover:underline"
    >
      {VERB_WORDS[request.verb].label} requested
    </Link>
  );
}

function LastWords({ text }: { text: string }): ReactNode {
  return (
    <q className="text-ink">
      <bdi>{text}</bdi>
    </q>
  );
}

/** What needs a person, for a screen that has no room for the Now column. */
export function NarrowNow({ agent }: { agent: AgentView }): ReactNode {
  const { question, unread } = agent;
  if (!question && !unread) return null;
  return (
    <div className="mt-1 mb-1.5 lg:hidden">
      {question && <RowQuestion agent={agent} question={question} />}
      {unread && (
        <p className="wrap-anywhere line-clamp-2 text-xs">
          <LastWords text={unread.lastWords} />
        </p>
      )}
    </div>
  );
}

export function NowCell({ agent }: { agent: AgentView }): ReactNode {
  const { vitals, question, unread } = agent;
  if (question)
    return (
      <RowQuestion agent={agent} question={question}>
        <RequestLink agent={agent} />
      </RowQuestion>
    );
  const alert = agent.operation ? undefined : leadingAlertOf(agent);
  const note = noteOn(agent);
  return (
    <div className="flex items-center gap-2 text-muted text-xs">
      <p
        className="wrap-anywhere line-clamp-2 flex-1"
        title={alert?.detail ?? note ?? unread?.lastWords ?? vitals?.lastOutput}
      >
        <RequestLink agent={agent} />
        {alert ? (
          <AlertDetail alert={alert} />
        ) : (
          (note ?? (unread ? <LastWords text={unread.lastWords} /> : <Name>{vitals?.lastOutput ?? ""}</Name>))
        )}
      </p>
      {alert && agent.overBudget?.holder && <RaiseBudget agent={agent} size="small" label="Raise…" />}
    </div>
  );
}

export function SpendCell({ agent: { spend, treeSpend, budget } }: { agent: AgentView }): ReactNode {
  const rate = spend && formatRate(spend);
  return (
    <div className="flex flex-col items-end text-xs">
      {spend ? (
        <SpendAmount spend={spend} />
      ) : (
        <span className="text-faint" title="Not known">
          –
        </span>
      )}
      {treeSpend ? (
        <span className="whitespace-nowrap text-[11px] text-faint" title="With the agents below it">
          tree {formatSpend(treeSpend)}
        </span>
      ) : (
        rate && <span className="text-[11px] text-faint">{rate}</span>
      )}
      {budget && <BudgetBar budget={budget} className="h-0.75 w-12" />}
    </div>
  );
}
