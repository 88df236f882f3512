import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string} text */
export function stage(text) {
  // Standard output stays free for the program's own, such as `npm pack --json`.
  console.error(`▸ ${text}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a program in the project's root. With `quiet`, its output is shown only if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {{ env?: NodeJS.ProcessEnv, quiet?: boolean }} options
 */
export function run(program, args, { env = process.env, quiet = false } = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    cwd: root,
    env,
    stdio: quiet ? ["ignore", "pipe", "pipe"] : "inherit",
    maxBuffer: 2 ** 28,
  });
  if (status === 0) return;
  fail(
    `${stdout ?? ""}${stderr ?? ""}\n\`${[program, ...args].join(" ")}\` failed${error ? `: ${error.message}` : "."}`,
  );
}
