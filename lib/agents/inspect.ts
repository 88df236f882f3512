import { authorize } from "@/lib/auth/authorize";
import { isConversational } from "@/lib/conversations/reach";
import type { Inspection } from "@/lib/drivers/contract";
import { CurfewError, messageOf } from "@/lib/errors";
import type { Diff } from "@/lib/git/diff";
import type { Work } from "@/lib/git/work";
import { loadText } from "@/lib/log/texts";
import { agentCall } from "@/lib/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import type { Sample } from "@/lib/supervisor/watch";
import { diskOf } from "./disk";
import { driverOf, runOf } from "./driver";
import { hasEnded, isLive } from "./phases";
import { getAgent } from "./store";

export interface ScreenView {
  /** With colour sequences. Null if there is none. */
  text: string | null;
  /** False for the screen that was saved when the agent stopped. */
  live: boolean;
  /** Keys can be pressed in it now. */
  acceptsKeys: boolean;
  /** It can be told things, now or when it is back. */
  acceptsMessages: boolean;
  attachCommand: string[] | null;
}

export interface ProcessesView extends Inspection {
  samples: Sample[];
}

export interface WorkView {
  work: Work;
  diff: Diff | null;
}

const LIVE_SCREEN_LINES = 500;

export const screenOf = agentCall("screen", async ({ runtime }, agent): Promise<ScreenView> => {
  const driver = driverOf(runtime, agent);
  const { terminal, messages } = driver.capabilities;
  const text = await driver.readScreen(runOf(agent), LIVE_SCREEN_LINES).catch((error) => {
    throw new CurfewError("UNAVAILABLE", messageOf(error), "Run `curfew doctor` to check the backend.");
  });
  return {
    text,
    live: true,
    acceptsKeys: terminal && agent.phase === "running",
    acceptsMessages: terminal || messages,
    attachCommand: driver.attachCommand(runOf(agent)),
  };
});

export const processesOf = agentCall("processes", async ({ runtime }, agent): Promise<ProcessesView> => {
  const inspection = await driverOf(runtime, agent).inspect(runOf(agent));
  return { ...inspection, samples: isLive(agent) ? runtime.vitals.of(agent).samples : [] };
});

export const workOf = agentCall("work", async ({ runtime }, agent): Promise<WorkView> => {
  const disk = diskOf(runtime, agent);
  const work = await disk.checkWork();
  return { work, diff: work.state === "repository" && work.fileCount > 0 ? await disk.diff() : null };
});

export async function readAgentScreen(ctx: Context, agentId: string): Promise<ScreenView> {
  authorize(ctx, "look into agents");
  const { runtime } = ctx;
  const agent = await getAgent(runtime.db, agentId);
  if (isLive(agent)) return screenOf.for(ctx, agent);
  const { terminal, messages } = driverOf(runtime, agent).capabilities;
  return {
    text: await loadText(runtime.db, agent.screenHash),
    live: false,
    acceptsKeys: false,
    acceptsMessages: !hasEnded(agent) && (terminal || messages || isConversational(runtime, agent)),
    attachCommand: null,
  };
}

export async function readAgentProcesses(ctx: Context, agentId: string): Promise<ProcessesView> {
  authorize(ctx, "look into agents");
  return processesOf.for(ctx, await getAgent(ctx.runtime.db, agentId));
}

export async function readAgentWork(ctx: Context, agentId: string): Promise<WorkView> {
  authorize(ctx, "look into agents");
  return workOf.for(ctx, await getAgent(ctx.runtime.db, agentId));
}
