"use server";

import { adoptAgents } from "@/lib/use-cases/agents/adopt";
import { setAdoptionSettings } from "@/lib/use-cases/agents/adoption-settings";
import { answerQuestion } from "@/lib/use-cases/agents/answer";
import { changeAgent } from "@/lib/use-cases/agents/change";
import { dismissAgents } from "@/lib/use-cases/agents/dismiss";
import { pressKey } from "@/lib/use-cases/agents/press-key";
import { rescueToBranch } from "@/lib/use-cases/agents/rescue";
import { restartFromRescue } from "@/lib/use-cases/agents/restart";
import { restoreFiles } from "@/lib/use-cases/agents/restore";
import { spawnAgent } from "@/lib/use-cases/agents/spawn";
import { tellAgents, withdrawMessage } from "@/lib/use-cases/agents/tell";
import { markRead } from "@/lib/use-cases/agents/unread";
import { startDemo } from "@/lib/use-cases/demo/fleet";
import { type Answer, asCaller } from "./as-caller";

export async function spawn(input: unknown): Answer<typeof spawnAgent> {
  return asCaller("spawn", (ctx) => spawnAgent(ctx, input));
}

export async function adopt(input: unknown): Answer<typeof adoptAgents> {
  return asCaller("adopt", (ctx) => adoptAgents(ctx, input));
}

export async function setAdoption(input: unknown): Answer<typeof setAdoptionSettings> {
  return asCaller("setAdoption", (ctx) => setAdoptionSettings(ctx, input));
}

export async function dismiss(input: unknown): Answer<typeof dismissAgents> {
  return asCaller("dismiss", (ctx) => dismissAgents(ctx, input));
}

export async function rename(input: { id: string; name: string }): Answer<typeof changeAgent> {
  return asCaller("rename", (ctx) => changeAgent(ctx, String(input?.id), { name: input?.name }));
}

export async function setBudget(input: { id: string; budget: string | null }): Answer<typeof changeAgent> {
  return asCaller("setBudget", (ctx) => changeAgent(ctx, String(input?.id), { budget: input?.budget }));
}

export async function tell(input: unknown): Answer<typeof tellAgents> {
  return asCaller("tell", (ctx) => tellAgents(ctx, input));
}

export async function withdraw(id: string): Answer<typeof withdrawMessage> {
  return asCaller("withdraw", (ctx) => withdrawMessage(ctx, id));
}

export async function press(input: unknown): Answer<typeof pressKey> {
  return asCaller("press", (ctx) => pressKey(ctx, input));
}

export async function answer(
  input: { agentId: string; questionId: string } & ({ option: string } | { text: string }),
): Answer<typeof answerQuestion> {
  return asCaller("answer", (ctx) => {
    const { agentId, ...reply } = { ...input };
    return answerQuestion(ctx, String(agentId), reply);
  });
}

export async function read(agentId: string): Answer<typeof markRead> {
  return asCaller("read", (ctx) => markRead(ctx, String(agentId)));
}

export async function branchRescue(input: {
  agentId: string;
  branch: string;
}): Answer<typeof rescueToBranch> {
  return asCaller("branchRescue", (ctx) => rescueToBranch(ctx, String(input?.agentId), input));
}

export async function restartRescue(
  agentId: string,
  options?: { restore: boolean },
): Answer<typeof restartFromRescue> {
  return asCaller("restartRescue", (ctx) =>
    restartFromRescue(ctx, String(agentId), { restore: options?.restore }),
  );
}

export async function restoreRescue(agentId: string): Answer<typeof restoreFiles> {
  return asCaller("restoreRescue", (ctx) => restoreFiles(ctx, String(agentId), {}));
}

export async function tryDemo(): Answer<typeof startDemo> {
  return asCaller("tryDemo", startDemo);
}
