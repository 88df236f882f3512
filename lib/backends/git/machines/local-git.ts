import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import type { Writable } from "node:stream";
import { errnoOf } from "@/lib/util/errors";
import { fitsShell, MAX_ERROR_CHARACTERS, runInShell, type ShellCall } from "@/lib/util/shell-pool";
import type { CommandResult, GitCall } from "../machine";
import { inGitQueue, type Purpose } from "../queue";
import { makePrivateFolder, withStandIn } from "./stand-in";

type Command = Omit<GitCall, "location">;

function inheritedEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  return {
    ...(Object.fromEntries(inherited) as NodeJS.ProcessEnv),
    // A relative entry would find a filter's program in the agent's directory.
    PATH: process.env.PATH?.split(":").filter(path.isAbsolute).join(":"),
    // Otherwise `git status` takes the index lock, and the agent's own commit fails.
    GIT_OPTIONAL_LOCKS: "0",
    GIT_ALLOW_PROTOCOL: "",
    LC_ALL: "C",
  };
}

function variablesOf({ settings, env }: Command): Record<string, string> {
  return {
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(settings.length),
    ...env,
  };
}

/** The one place where git is started on Curfew's own machine. */
function start(command: Command, output: Writable, abort: AbortSignal): Promise<CommandResult> {
  const { args, input = "" } = command;
  const call = { program: "git", args, input, inherited: inheritedEnvironment(), env: variablesOf(command) };
  return (fitsShell(call) ? runInShell : gitAsChild)(call, output, abort);
}

function gitAsChild(command: ShellCall, output: Writable, abort: AbortSignal): Promise<CommandResult> {
  return new Promise((resolve, reject) => {
    const child = spawn("git", command.args, {
      cwd: "/",
      env: { ...command.inherited, ...command.env },
      signal: abort,
      killSignal: "SIGKILL",
    });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr = (stderr + text).slice(-MAX_ERROR_CHARACTERS);
    });
    child.stdout.pipe(output, { end: false });
    const giveUp = (error: unknown): void => {
      // A filter that hangs would hold these open.
      child.stdout.destroy();
      child.stderr.destroy();
      reject(errnoOf(error) === "ENOENT" ? new Error("git is not installed.") : error);
    };
    abort.addEventListener("abort", () => giveUp(abort.reason));
    child.on("error", giveUp).on("close", (status, signal) => {
      if (status === null) reject(new Error(`git was ended by ${signal}`));
      else resolve({ status, stderr });
    });
    // Git may exit without reading its input; its status says what happened.
    child.stdin.on("error", () => {}).end(command.input, "latin1");
  });
}

/** Git looks for no repository, so it reads only the user's and the system's config. */
export function gitOutside(
  args: string[],
  output: Writable,
  abort: AbortSignal,
  { purpose = "stop", input }: { purpose?: Purpose; input?: string } = {},
): Promise<CommandResult> {
  const command = { args, input, settings: [], env: { GIT_DIR: "/dev/null" } };
  return inGitQueue(purpose, abort, () => start(command, output, abort));
}

/** Calls `use` with a private temporary folder in `parent`, and removes it afterwards. */
export async function withTemporaryFolder<Result>(
  parent: string,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = makePrivateFolder(parent);
  try {
    return await use(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs git in a repository, with a stand-in for its common directory that is made in `scratch`. */
export function gitWithStandIn(
  scratch: string,
  { location, ...command }: GitCall,
  output: Writable,
  abort: AbortSignal,
): Promise<CommandResult> {
  const { root, gitDirectory } = location;
  return withStandIn(scratch, location, (standIn) => {
    const env = { ...command.env, GIT_DIR: gitDirectory, GIT_COMMON_DIR: standIn, GIT_WORK_TREE: root };
    return start({ ...command, args: ["-C", root, ...command.args], env }, output, abort);
  });
}
