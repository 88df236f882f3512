import { authorize } from "@/lib/auth/authorize";
import type { Inspection } from "@/lib/drivers/contract";
import { CurfewError, messageOf } from "@/lib/errors";
import { type Diff, diffWorkingTree } from "@/lib/git/diff";
import { checkWork, type Work } from "@/lib/git/work";
import { loadScreen } from "@/lib/log/screens";
import type { Context } from "@/lib/runtime/runtime";
import type { Sample } from "@/lib/supervisor/vitals";
import { isLive } from "./phases";
import { driverOf, getAgent, runOf } from "./store";

export interface ScreenView {
  /** With colour sequences. Null if there is none. */
  text: string | null;
  /** False for the screen that was saved when the agent stopped. */
  live: boolean;
  acceptsInput: boolean;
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

export async function readAgentScreen(ctx: Context, agentId: string): Promise<ScreenView> {
  authorize(ctx, "look into agents");
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (!isLive(agent)) {
    return {
      text: await loadScreen(ctx.runtime.db, agent.screenHash),
      live: false,
      acceptsInput: false,
      attachCommand: null,
    };
  }
  const driver = driverOf(ctx.runtime, agent);
  const text = await driver.readScreen(runOf(agent), LIVE_SCREEN_LINES).catch((error) => {
    throw new CurfewError("UNAVAILABLE", messageOf(error), "Run `curfew doctor` to check the backend.");
  });
  const acceptsInput = driver.capabilities.terminal && agent.phase === "running" && !agent.gate;
  return { text, live: true, acceptsInput, attachCommand: driver.attachCommand(runOf(agent)) };
}

export async function readAgentProcesses(ctx: Context, agentId: string): Promise<ProcessesView> {
  authorize(ctx, "look into agents");
  const agent = await getAgent(ctx.runtime.db, agentId);
  const inspection = await driverOf(ctx.runtime, agent).inspect(runOf(agent));
  return { ...inspection, samples: ctx.runtime.vitals.samplesOf(agent) };
}

export async function readAgentWork(ctx: Context, agentId: string): Promise<WorkView> {
  authorize(ctx, "look into agents");
  const { directory } = await getAgent(ctx.runtime.db, agentId);
  const work = await checkWork(directory);
  return {
    work,
    diff: work.state === "repository" && work.fileCount > 0 ? await diffWorkingTree(directory) : null,
  };
}
