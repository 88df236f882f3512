import Link from "next/link";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { GIVEN_UP } from "@/lib/model/wording";
import { describeExit } from "@/lib/util/format";
import { shellJoin } from "@/lib/util/shell";
import { useAgent, useChildren } from "../data/queries";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Fact, Facts, Panel } from "../ui/panel";
import { Directory, Name, Timestamp } from "../ui/text";
import { AgentStatus, StatusIcon } from "./agent-status";

function whyThisStatus({
  wakeObstacle,
  phase,
  vitals,
  exit,
  survivors,
  frozen,
  dismissed,
}: AgentView): string {
  if (dismissed) return "A person took it off the fleet. It may still run.";
  if (survivors > 0 && phase !== "exited") return "The last attempt to stop it left processes running.";
  switch (phase) {
    case "starting":
      return "It is being launched.";
    case "running":
      return vitals?.evidence ?? "It has not been observed yet.";
    case "paused":
      return frozen
        ? "Its processes are frozen in place."
        : "Its processes were stopped. Unpause starts it again.";
    case "hibernated":
      return "Its processes were seen to be gone. Wake brings it back.";
    case "terminated":
      return "Curfew ended it, and saw its processes gone.";
    case "exited":
      if (wakeObstacle === GIVEN_UP) return GIVEN_UP;
      return `It ended by itself, or something other than Curfew ended it (${describeExit(exit)}).`;
  }
}

function ParentLink({ id }: { id: string }): ReactNode {
  const name = useAgent(id).data?.agent.name ?? id;
  return (
    <Link href={`/agents/${id}`} className="text-accent hover:underline">
      <Name>{name}</Name>
    </Link>
  );
}

export function AboutPanel({ agent }: { agent: AgentView }): ReactNode {
  return (
    <Panel title="About" aside={<Name>{agent.id}</Name>}>
      <Facts>
        <Fact name="Status">{whyThisStatus(agent)}</Fact>
        <Fact name="Open tasks">
          {agent.openTasks.length > 0 && (
            <bdi className="whitespace-pre-line">{agent.openTasks.join("\n")}</bdi>
          )}
        </Fact>
        <Fact name="Conversation">{agent.conversationId && <Name>{agent.conversationId}</Name>}</Fact>
        <Fact name="Repository">
          {agent.repository && (
            <Name>{`${agent.repository.name} · ${agent.repository.branch ?? "detached"}`}</Name>
          )}
        </Fact>
        <Fact name="Directory">
          <Directory path={agent.directory} />
          {agent.launchDirectory !== agent.directory && (
            <div className="text-muted">
              Started in <Directory path={agent.launchDirectory} />
            </div>
          )}
        </Fact>
        <Fact name="Command">
          <span ref={focusIfScrolling} className="block max-h-24 overflow-y-auto">
            <Name>{shellJoin(agent.command)}</Name>
          </span>
        </Fact>
        <Fact name="Runs on">
          {agent.backend}
          {agent.machine && ` (${agent.machine})`}, as{" "}
          {agent.harness === "generic" ? "a generic program" : agent.harness}
        </Fact>
        <Fact name="Managed by">{agent.tool}</Fact>
        <Fact name="Issue">
          {agent.issue && (
            <Link href={`/?q=${encodeURIComponent(agent.issue)}`} className="text-accent hover:underline">
              <Name>{agent.issue}</Name>
            </Link>
          )}
        </Fact>
        <Fact name="Owner">{agent.owner && <bdi>{agent.owner.name}</bdi>}</Fact>
        <Fact name="Parent">{agent.parentId && <ParentLink id={agent.parentId} />}</Fact>
        <Fact name={agent.adopted ? "Adopted" : "Spawned"}>
          <Timestamp at={agent.createdAt} />
        </Fact>
        <Fact name={agent.dismissed ? "Taken off" : "Ended"}>
          {agent.endedAt && <Timestamp at={agent.endedAt} />}
        </Fact>
        <Fact name="No wake">{agent.wakeObstacle}</Fact>
      </Facts>
    </Panel>
  );
}

export function ChildrenPanel({ agent }: { agent: AgentView }): ReactNode {
  const children = useChildren(agent.id).data?.agents ?? [];
  if (children.length === 0) return null;
  return (
    <Panel flush title="Children" aside={children.length}>
      <ul ref={focusIfScrolling} className="max-h-72 divide-y overflow-y-auto">
        {children.map((child) => (
          <li key={child.id}>
            <Link
              href={`/agents/${child.id}`}
              className="flex h-9 items-center justify-between gap-3 px-4 hover:bg-hover"
            >
              <span className="truncate">
                <Name>{child.name}</Name>
              </span>
              <AgentStatus agent={child} />
            </Link>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

/** These run inside its CLI, so they are counted with it and stop with it. */
export function SubagentsPanel({ agent: { subagents } }: { agent: AgentView }): ReactNode {
  if (subagents.length === 0) return null;
  return (
    <Panel flush title="Subagents" aside={subagents.length}>
      <ul ref={focusIfScrolling} className="max-h-72 divide-y overflow-y-auto">
        {subagents.map(({ name, isWorking, isLooping }, index) => (
          <li key={index} className="flex h-9 items-center gap-1.5 px-4">
            <bdi className="mr-auto truncate">{name}</bdi>
            <StatusIcon status={isLooping ? "looping" : isWorking ? "working" : "idle"} />
            {isLooping ? "Looping" : isWorking ? "Working" : "Idle"}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
