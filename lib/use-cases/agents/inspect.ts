import { capabilitiesOf } from "@/lib/backends/drivers/capability-checks";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { diskOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { authorize } from "@/lib/model/authorize";
import { hasEnded, isLive } from "@/lib/model/phases";
import type { ProcessesView, ScreenView } from "@/lib/model/shapes/inspection";
import type { WorkView } from "@/lib/model/shapes/work";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { loadText } from "@/lib/store/log/texts";
import { CurfewError, messageOf } from "@/lib/util/errors";

const LIVE_SCREEN_LINES = 500;

export const screenOf = agentCall("screen", async ({ runtime }, agent): Promise<ScreenView> => {
  const driver = driverOf(runtime, agent);
  const { terminal, messages } = capabilitiesOf(driver);
  const text = await driver.readScreen(runOf(agent), LIVE_SCREEN_LINES).catch((error) => {
    throw new CurfewError("UNAVAILABLE", messageOf(error), "Run `curfew doctor` to check the backend.");
  });
  return {
    text,
    live: true,
    acceptsKeys: terminal && agent.phase === "running",
    acceptsMessages: terminal || messages,
    attachCommand: driver.attachCommand?.(runOf(agent)) ?? null,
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
  const { terminal, messages } = capabilitiesOf(driverOf(runtime, agent));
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
