"use server";

// Every export of this file is a public endpoint, so each one goes through `asCaller`.

import { headers } from "next/headers";
import { adoptAgents } from "@/lib/agents/adopt";
import type { AgentPage } from "@/lib/agents/list";
import { rescueToBranch, restartFromRescue } from "@/lib/agents/rescue";
import { spawnAgent } from "@/lib/agents/spawn";
import type { AgentView } from "@/lib/agents/view";
import type { ActionResult } from "@/lib/api/action-result";
import { reportError } from "@/lib/api/respond";
import { authenticate } from "@/lib/auth/authenticate";
import { pressKey } from "@/lib/conversations/press-key";
import { type MessagePage, tellAgents, withdrawMessage } from "@/lib/conversations/tell";
import { startDemo } from "@/lib/demo/fleet";
import { type Integrity, verifyLog } from "@/lib/log/verify";
import { requestOperations } from "@/lib/operations/request";
import { cancelOperation, continueOperation } from "@/lib/operations/settle";
import type { BatchView, OperationView } from "@/lib/operations/view";
import { type Context, currentRuntime } from "@/lib/runtime/runtime";

async function asCaller<Data>(useCase: (ctx: Context) => Promise<Data>): Promise<ActionResult<Data>> {
  const runtime = currentRuntime();
  const requestHeaders = await headers();
  try {
    return { data: await useCase(await authenticate(runtime, requestHeaders)) };
  } catch (error) {
    return { error: reportError(runtime, error) };
  }
}

export async function requestVerb(input: unknown): Promise<ActionResult<BatchView>> {
  return asCaller((ctx) => requestOperations(ctx, input));
}

export async function continueBlocked(id: string): Promise<ActionResult<{ operation: OperationView }>> {
  return asCaller((ctx) => continueOperation(ctx, String(id)));
}

export async function cancelBlocked(id: string): Promise<ActionResult<{ operation: OperationView }>> {
  return asCaller((ctx) => cancelOperation(ctx, String(id)));
}

export async function spawn(input: unknown): Promise<ActionResult<{ agent: AgentView | null }>> {
  return asCaller((ctx) => spawnAgent(ctx, input));
}

export async function adopt(input: unknown): Promise<ActionResult<AgentPage>> {
  return asCaller((ctx) => adoptAgents(ctx, input));
}

export async function tell(input: unknown): Promise<ActionResult<MessagePage>> {
  return asCaller((ctx) => tellAgents(ctx, input));
}

export async function withdraw(id: string): Promise<ActionResult<MessagePage>> {
  return asCaller((ctx) => withdrawMessage(ctx, id));
}

export async function press(input: unknown): Promise<ActionResult<void>> {
  return asCaller((ctx) => pressKey(ctx, input));
}

export async function branchRescue(input: {
  agentId: string;
  branch: string;
}): Promise<ActionResult<{ branch: string }>> {
  return asCaller((ctx) => rescueToBranch(ctx, String(input?.agentId), input));
}

export async function restartRescue(agentId: string): Promise<ActionResult<{ agent: AgentView | null }>> {
  return asCaller((ctx) => restartFromRescue(ctx, String(agentId), {}));
}

export async function tryDemo(): Promise<ActionResult<void>> {
  return asCaller(startDemo);
}

export async function checkIntegrity(): Promise<ActionResult<Integrity>> {
  return asCaller(verifyLog);
}

export async function signOut(): Promise<ActionResult<void>> {
  return asCaller(async ({ runtime }) => runtime.auth.endSession(await headers()));
}
