import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { optionValue, withoutOptions } from "@/lib/backends/harnesses/arguments";
import { claude } from "@/lib/backends/harnesses/claude";
import { SYNTAX } from "@/lib/backends/harnesses/claude-interface";
import { configFolder } from "@/lib/backends/harnesses/claude-session";
import { siteOfLaunch } from "@/lib/backends/harnesses/site";
import type { Launch } from "@/lib/backends/processes/launch";
import { scanProcesses } from "@/lib/backends/processes/table";
import { CurfewError } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { withoutColour } from "@/lib/util/terminal-text";
import { pollUntil } from "@/lib/util/wait";
import type { Run } from "../contract";
import { type Client, runClaude, shareable } from "./client";
import { configOf, conversationOf, type Job, jobIn, jobsIn, readJob, readRoster, shortIdOf } from "./records";
import { isRunning, locate, type RunningSession } from "./sessions";

const START_MS = 60_000;
const RESPAWN_TRIES = 5;
const RETRY_MS = 1000;

/** Curfew's own `bin` is put first on an agent's PATH, and must not reach the daemon's other sessions. */
function clientFor({ env }: Launch, program: string[], homeRoot: string): Client {
  const folders = env.PATH?.split(":").filter((folder) => folder !== path.join(homeRoot, "bin"));
  return { program, env: shareable({ ...env, ...(folders && { PATH: folders.join(":") }) }) };
}

/** The session that this launch brings back, or that an earlier try at it started. */
async function existingJob(run: Run, config: string, conversation: string | undefined): Promise<Job | null> {
  const holdsIt = (job: Job): boolean =>
    conversation !== undefined && conversationOf(readJob(job)) === conversation;
  if (run.origin && holdsIt(run.origin)) return run.origin;
  // Curfew starts a session with leave to write to the agent's handoff folder, which is named after the agent.
  const own = jobsIn(config).filter((job) =>
    readJob(job)?.respawnFlags.some((option) => option.includes(`/${run.agentId}/`)),
  );
  const table = await scanProcesses();
  return own.find(holdsIt) ?? own.find((job) => isRunning(locate(table, job))) ?? null;
}

async function respawn(client: Client, job: Job, directory: string): Promise<void> {
  // Only from where it was first started, not from its work tree, does it get variables such as ANTHROPIC_BASE_URL.
  const { cwd: startedIn } = readJob(job) ?? {};
  const cwd = startedIn && isDirectory(startedIn) ? startedIn : directory;
  for (let tries = 1; ; tries++) {
    // Just after a crash, Claude Code takes the dead processes on its list for running ones, and refuses.
    const isListed = readRoster(configOf(job)).entries.has(job);
    try {
      if (isListed) await runClaude(client, ["stop", shortIdOf(job)]).catch(() => {});
      await runClaude(client, ["respawn", shortIdOf(job)], { cwd, timeoutMs: START_MS });
      return;
    } catch (error) {
      if (!isListed || tries === RESPAWN_TRIES) throw error;
      await sleep(RETRY_MS);
    }
  }
}

async function startNew(client: Client, config: string, args: string[], cwd: string): Promise<Job> {
  // It chooses a background session's id itself.
  const options = withoutOptions(args, SYNTAX, ["--session-id"]);
  const printed = withoutColour(await runClaude(client, ["--bg", ...options], { cwd, timeoutMs: START_MS }));
  const id = printed.match(/claude attach (\w+)/)?.[1];
  if (id) return jobIn(config, id);
  throw new CurfewError(
    "UNAVAILABLE",
    "`claude --bg` did not say which session it started.",
    "Look for it with `claude agents`, and adopt it.",
  );
}

/**
 * Brings a session back in the launch's conversation. `claude --bg --resume` makes a copy if it is given any option,
 * so a session that Claude Code still knows is respawned, with the options and permission mode that it saved.
 */
export async function startSession(run: Run, launch: Launch, homeRoot: string): Promise<RunningSession> {
  const { program, args, directory } = siteOfLaunch(claude, launch, 0);
  const client = clientFor(launch, program, homeRoot);
  const config = run.origin ? configOf(run.origin) : configFolder(launch);
  const existing = await existingJob(run, config, optionValue(args, "--resume"));
  // A respawn would restart one that runs.
  if (existing && !isRunning(locate(await scanProcesses(), existing)))
    await respawn(client, existing, directory);
  const job = existing ?? (await startNew(client, config, args, directory));

  const started = await pollUntil(
    async () => {
      const session = locate(await scanProcesses(), job);
      return isRunning(session) ? session : null;
    },
    { timeoutMs: START_MS / 4 },
  );
  if (started) return started;
  // The daemon would go on trying, with nobody watching.
  await runClaude(client, ["stop", shortIdOf(job)]).catch(() => {});
  throw new CurfewError(
    "UNAVAILABLE",
    `Claude Code did not start its background session ${shortIdOf(job)}.`,
    `See why in ${path.join(config, "daemon.log")}, and wake it again.`,
  );
}
