import type { CallToolResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import { currentStep } from "@/lib/model/progress";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { OperationView } from "@/lib/model/shapes/operations";
import { type ErrorBody, toErrorBody } from "@/lib/util/errors";

/** A hint for the command line is of no use to a model that has only these tools. */
export function forModels(error: unknown): ErrorBody {
  const body = toErrorBody(error);
  const isUnknownId = body.code === "NOT_FOUND" && body.message.includes('"id:');
  return isUnknownId
    ? { ...body, message: body.message.replace('"id:', '"'), hint: "list_agents gives the ids." }
    : body;
}

export function asJson(answer: object, isError = false): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(answer) }], ...(isError && { isError }) };
}

export const agentId = z.string().describe("The agent's id, from list_agents.");

/** Only the main fields, because each one costs the model tokens. */
export function briefAgent(agent: AgentView): object {
  const { id, name, workspace, kind, phase, activity, gate, parentId, owner, issue, task } = agent;
  const { operationId, request, spend, alerts, budget } = agent;
  const place = { id, name, workspace, kind, phase, activity, gate, parentId, owner, issue };
  return { ...place, task, operationId, request, spend, alerts, budget };
}

export function briefOperation({
  id,
  verb,
  agentId,
  agentName,
  status,
  summary,
  steps,
  requestId,
}: OperationView): object {
  return {
    id,
    verb,
    agentId,
    agentName,
    status,
    requestId,
    message: summary ?? currentStep(steps)?.detail ?? null,
  };
}

export async function answering(work: () => Promise<object>): Promise<CallToolResult> {
  try {
    return asJson(await work());
  } catch (error) {
    return asJson({ error: forModels(error) }, true);
  }
}
