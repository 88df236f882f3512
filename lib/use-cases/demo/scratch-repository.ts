import fs from "node:fs";
import path from "node:path";
import { exec } from "@/lib/util/exec";
import type { DemoRole } from "./demo-agents";

/** The user's own git settings, such as signing or hooks, have no place in a scratch repository. */
const GIT_ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
};

const ORIGINAL = "export function retryLimit(): number {\n  return 3;\n}\n";
const EDITED =
  "export function retryLimit(attempt: number): number {\n  // Back off once the first retries have failed.\n  return attempt > 2 ? 1 : 3;\n}\n";

export async function createScratchRepository(directory: string, role: DemoRole): Promise<void> {
  const put = (file: string, text: string): void => fs.writeFileSync(path.join(directory, file), text);
  async function git(...args: string[]): Promise<void> {
    const { status, stderr } = await exec("git", args, {
      cwd: directory,
      env: GIT_ENVIRONMENT,
      timeoutMs: 20_000,
    });
    if (status !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
  }

  fs.mkdirSync(path.join(directory, "src"), { recursive: true });
  put(`src/${role.file}`, ORIGINAL);
  await git("init", "--initial-branch", role.name);
  const identity = "[user]\n\tname = Curfew demo\n\temail = demo@localhost\n";
  fs.appendFileSync(path.join(directory, ".git", "config"), `${identity}[remote "origin"]\n\turl = .\n`);
  await git("add", ".");
  await git("commit", "-m", "Start the demo project");
  await git("update-ref", "refs/remotes/origin/main", "HEAD");
  for (let step = 1; step <= (role.unpushed ?? 0); step++)
    await git("commit", "--allow-empty", "-m", `Step ${step}`);
  if (!role.uncommitted) return;
  put(`src/${role.file}`, EDITED);
  put("src/backoff.ts", "export const BACKOFF_MS = [100, 400, 1600];\n");
  put("NOTES.md", "Still to do: cover the timeout path.\n");
}
