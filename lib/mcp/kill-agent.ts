import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Call } from "@/lib/api/calls";
import { currentStep, isUnderWay } from "@/lib/model/progress";
import type { OperationView } from "@/lib/model/shapes/operations";
import { asJson, forModels } from "./answers";
import { includesCaller, settled } from "./follow";

function killResultOf(operation: OperationView, isRepeat: boolean): object {
  const { id: operationId, status, steps, summary, receipt, agentName } = operation;
  if (status !== "succeeded") {
    const state = isUnderWay(status)
      ? `${currentStep(steps)?.detail ?? ""} It goes on; follow it with follow_operation.`
      : summary;
    return { killed: false, message: `The kill of ${agentName} is ${status}. ${state}`, operationId, status };
  }
  const didEndIt = steps.some((step) => step.name === "update-registry" && step.status === "succeeded");
  const message = [isRepeat && "An earlier request killed it.", summary, ...(receipt?.warnings ?? [])]
    .filter(Boolean)
    .join(" ");
  return { killed: didEndIt && !isRepeat && Boolean(receipt?.processes.length), message };
}

/** `killed` is true only for a death that was verified, and that this call caused. */
export async function killAgent(rest: Call, agentId: string, abort: AbortSignal): Promise<CallToolResult> {
  try {
    const batch = await rest("POST /operations", { verb: "kill", targets: [`id:${agentId}`] });
    const own = batch.operations.filter((operation) => operation.agentId === agentId);
    const [operation] = includesCaller(batch.operations) ? own : await settled(rest, own, abort);
    if (!operation) throw new Error("The kill has no operation on its target.");
    return asJson({ agentId, ...killResultOf(operation, batch.repeated.includes(operation.id)) });
  } catch (error) {
    return asJson({ error: forModels(error), agentId, killed: false }, true);
  }
}
