import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

/** Starts one of the real backends in `e2e/testbeds`. Returns what it exports, and the way to remove it. */
export async function startTestbed(name: "docker" | "kubernetes" | "ntfy" | "postgres" | "sshd") {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-bed-"));
  fs.chmodSync(folder, 0o755);
  const script = path.resolve(import.meta.dirname, "../testbeds", `${name}.sh`);
  const run = (action: string) => promisify(execFile)("bash", [script, action, folder]);
  const { stdout } = await run("up");
  return {
    env: Object.fromEntries(
      [...stdout.matchAll(/^export (\w+)='(.*)'$/gm)].map(([, key, value]) => [key, value]),
    ),
    state: path.join(folder, name),
    pidOf: (label: string) =>
      Number.parseInt(fs.readFileSync(path.join(folder, name, `${label}.pid`), "utf8"), 10),
    run,
    down: () => run("down").then(() => fs.rmSync(folder, { recursive: true, force: true })),
  };
}

export type Testbed = Awaited<ReturnType<typeof startTestbed>>;
