import { exec } from "@/lib/util/exec";
import type { Site } from "./harness";

const TIMEOUT_MS = 20_000;

/** Runs the agent's own CLI for an answer, as the agent would run it. Null if that fails. */
export async function askProgram(
  { program: [program = "", ...rest], directory, env }: Site,
  args: string[],
): Promise<string | null> {
  const result = await exec(program, [...rest, ...args], {
    cwd: directory,
    env,
    timeoutMs: TIMEOUT_MS,
  }).catch(() => null);
  return result?.status === 0 ? result.stdout : null;
}
