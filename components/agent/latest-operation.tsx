import Link from "next/link";
import type { ReactNode } from "react";
import { isKeptAfterExit, isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { OperationView } from "@/lib/model/shapes/operations";
import { VERB_WORDS } from "@/lib/model/wording";
import { useOperations } from "../data/queries";
import { OperationResult } from "../operation/operation-result";
import { Panel } from "../ui/panel";

/** The one under way; or the one that left survivors; or, for an agent that is not running, the one that stopped it. */
function worthShowing(agent: AgentView, operations: OperationView[]): OperationView | undefined {
  if (agent.operationId) return operations.find(({ id }) => id === agent.operationId);
  if (agent.survivors > 0) return operations.find(({ receipt }) => receipt?.survivors.length);
  if (isLive(agent)) return undefined;
  if (isKeptAfterExit(agent)) return operations.find(({ receipt }) => receipt?.containment);
  const stops = operations.filter(({ status, receipt }) => status === "succeeded" && receipt?.containment);
  if (agent.phase === "exited") return stops.find(({ endedAt }) => (endedAt ?? "") > (agent.endedAt ?? ""));
  return stops.find(({ receipt }) => receipt?.processes.length) ?? stops[0];
}

export function LatestOperation({ agent }: { agent: AgentView }): ReactNode {
  const operation = worthShowing(
    agent,
    useOperations({ agentId: agent.id, limit: 20 }).data?.operations ?? [],
  );
  if (!operation) return null;
  const link = (
    <Link href={`/operations/${operation.id}`} className="text-accent hover:underline">
      Full record
    </Link>
  );
  return (
    <Panel title={`${VERB_WORDS[operation.verb].label} by ${operation.actor.name}`} aside={link}>
      <OperationResult operation={operation} isBrief={operation.receipt !== null} />
    </Panel>
  );
}
