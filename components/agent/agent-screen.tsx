"use client";

import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { BUDGET_ACTOR } from "@/lib/model/budget";
import { isMeasured } from "@/lib/model/measured";
import { hasEnded, isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { useAgent } from "../data/queries";
import { EventTimeline } from "../history/event-timeline";
import { ScheduledNotice } from "../operation/scheduled-notice";
import { QuestionForm } from "../question/question-form";
import { AgentSpendPanel } from "../spend/agent-spend-panel";
import { Breadcrumb } from "../ui/breadcrumb";
import { LoadState } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Name, Timestamp } from "../ui/text";
import { PageVerbs } from "../verbs/verb-buttons";
import { AboutPanel, ChildrenPanel, SubagentsPanel } from "./about-panel";
import { DismissButton, RenameButton } from "./agent-options";
import { AgentStatus } from "./agent-status";
import { AgentTags } from "./agent-tags";
import { AlertNotices } from "./alerts";
import { LatestOperation } from "./latest-operation";
import { ProcessesPanel } from "./processes-panel";
import { RescuePanel } from "./rescue-panel";
import { TalkPanel } from "./talk-panel";
import { UsagePanel } from "./usage-panel";
import { useMarkRead } from "./use-mark-read";
import { WorkPanel } from "./work-panel";

function Heading({ agent }: { agent: AgentView }): ReactNode {
  return (
    <div className="flex flex-wrap items-end justify-between gap-3 pt-1">
      <div className="min-w-0 flex-1 basis-96">
        <Breadcrumb parent="Fleet" href="/">
          {agent.workspace}
        </Breadcrumb>
        <div className="mt-1 flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <h1 className="wrap-anywhere font-semibold text-xl">
            <Name>{agent.name}</Name>
          </h1>
          <RenameButton agent={agent} />
          <AgentTags agent={agent} />
          <AgentStatus agent={agent} />
        </div>
        {agent.task && (
          <p className="wrap-anywhere mt-0.5 line-clamp-2 text-muted" title={agent.task}>
            <bdi>{agent.task}</bdi>
          </p>
        )}
      </div>
      <PageVerbs agent={agent} />
    </div>
  );
}

const COLUMN_CLASS = "flex min-w-0 flex-col gap-3";

export function AgentScreen({ id }: { id: string }): ReactNode {
  const query = useAgent(id);
  const agent = query.data?.agent;
  useMarkRead(agent);
  if (!agent) return <LoadState what="this agent" query={query} />;
  const { gate, request } = agent;
  const isStopped = !isLive(agent) && !agent.dismissed;
  return (
    <div className="space-y-3">
      <Heading agent={agent} />
      {request && (
        <Notice tone="accent" title={`A ${request.verb} of this agent waits for approval.`}>
          <Link href={`/approvals/${request.id}`} className="text-accent hover:underline">
            See the request
          </Link>
        </Notice>
      )}
      {agent.scheduled.map((scheduled) => (
        <ScheduledNotice key={scheduled.operationId} {...scheduled} />
      ))}
      {agent.dismissed && (
        <Notice tone="neutral" title="It was taken off the fleet, and left running.">
          Curfew no longer watches it. To stop it, adopt it again.
        </Notice>
      )}
      <AlertNotices agent={agent} />
      {gate && !(agent.overBudget && gate.by.id === BUDGET_ACTOR.id) && (
        <Notice
          tone="cool"
          title={
            <>
              Paused by {gate.by.name}, <Timestamp at={gate.at} />
              {gate.reason && (
                <>
                  : <bdi>{gate.reason}</bdi>
                </>
              )}
            </>
          }
        >
          Until it is unpaused nothing wakes it, and nothing is spawned under it.
        </Notice>
      )}
      <div
        className={clsx(
          "grid items-start gap-3",
          agent.dismissed ? "max-w-2xl" : "lg:grid-cols-[minmax(0,1fr)_26rem]",
        )}
      >
        <div className={COLUMN_CLASS}>
          {agent.question && (
            <Panel title="Its question">
              <QuestionForm agentId={agent.id} question={agent.question} />
            </Panel>
          )}
          {isStopped && <ProcessesPanel agent={agent} />}
          <LatestOperation agent={agent} />
          {isStopped && <RescuePanel agent={agent} />}
          {!agent.dismissed && <TalkPanel key={agent.id} agent={agent} />}
          {isLive(agent) && <ProcessesPanel agent={agent} />}
          {!hasEnded(agent) && <WorkPanel agent={agent} />}
        </div>
        <div className={COLUMN_CLASS}>
          <AgentSpendPanel agent={agent} />
          <AboutPanel agent={agent} />
          <DismissButton agent={agent} />
          {isLive(agent) && isMeasured(agent.vitals) && <UsagePanel agent={agent} />}
          <ChildrenPanel agent={agent} />
          <SubagentsPanel agent={agent} />
          <EventTimeline
            title="Timeline"
            filter={{ agent: agent.id, withoutSteps: true, limit: 15 }}
            aside={
              <Link href={`/history?tab=log&agent=${agent.id}`} className="text-accent hover:underline">
                Everything on record
              </Link>
            }
          />
        </div>
      </div>
    </div>
  );
}
