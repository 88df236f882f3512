import { authorize } from "@/lib/auth/authorize";
import { isConversational } from "@/lib/conversations/reach";
import type { Inspection } from "@/lib/drivers/contract";
import { CurfewError, messageOf } from "@/lib/errors";
import type { Diff } from "@/lib/git/diff";
import type { Work } from "@/lib/git/work";
import { loadText } from "@/lib/log/texts";
import type { Context } from "@/lib/runtime/runtime";
import type { Sample } from "@/lib/supervisor/watch";
import { diskOf } from "./disk";
import { hasEnded, isLive } from "./phases";
import { driverOf, getAgent, runOf } from "./store";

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

export async function readAgentScreen(ctx: Context, agentId: string): Promise<ScreenView> {
  authorize(ctx, "look into agents");
  const agent = await getAgent(ctx.runtime.db, agentId);
  const driver = driverOf(ctx.runtime, agent);
  const hasTerminal =
    driver.capabilities.terminal || (!isLive(agent) && isConversational(ctx.runtime, agent));
  const acceptsMessages = (hasTerminal || driver.capabilities.messages) && !hasEnded(agent);
  if (!isLive(agent)) {
    return {
      text: await loadText(ctx.runtime.db, agent.screenHash),
      live: false,
      acceptsKeys: false,
      acceptsMessages,
      attachCommand: null,
    };
  }
  const text = await driver.readScreen(runOf(agent), LIVE_SCREEN_LINES).catch((error) => {
    throw new CurfewError("UNAVAILABLE", messageOf(error), "Run `curfew doctor` to check the backend.");
  });
  const acceptsKeys = hasTerminal && agent.phase === "running";
  return {
    text,
    live: true,
    acceptsKeys,
    acceptsMessages,
    attachCommand: driver.attachCommand(runOf(agent)),
  };
}

export async function readAgentProcesses(ctx: Context, agentId: string): Promise<ProcessesView> {
  authorize(ctx, "look into agents");
  const agent = await getAgent(ctx.runtime.db, agentId);
  const inspection = await driverOf(ctx.runtime, agent).inspect(runOf(agent));
  return { ...inspection, samples: isLive(agent) ? ctx.runtime.vitals.of(agent).samples : [] };
}

export async function readAgentWork(ctx: Context, agentId: string): Promise<WorkView> {
  authorize(ctx, "look into agents");
  const disk = diskOf(ctx.runtime, await getAgent(ctx.runtime.db, agentId));
  const work = await disk.checkWork();
  return {
    work,
    diff: work.state === "repository" && work.fileCount > 0 ? await disk.diff() : null,
  };
}
