import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { z } from "zod";
import { KINDS } from "@/db/types";
import type { Driver } from "@/lib/backends/drivers/contract";
import type { Launch } from "@/lib/backends/processes/launch";
import { budgetInput } from "@/lib/use-cases/budgets/input";
import { CurfewError } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { label, messageText, plainText, reasonText } from "@/lib/util/parse";
import { commandFromLine } from "./command-line";

/** Linux refuses a single argument or variable above 128 kB. */
const argument = plainText(130_000);
const variables = z.record(z.string().regex(/^[^=\0]+$/, "is not a variable's name"), argument);

export const spawnSchema = z.strictObject({
  name: label,
  /** The program and its arguments, or one line as typed at a shell. */
  command: z.union([z.array(argument), argument], "must be a list of words, or one line").optional(),
  prompt: messageText.optional().describe("Its first message, which is typed once it is ready."),
  cwd: plainText(4096).min(1, "must not be empty").optional(),
  /** Where the caller is. It counts only if neither `cwd` nor a template names a directory. */
  callerCwd: plainText(4096).optional(),
  backend: plainText(128).optional(),
  /** With several replicas: whose local backend is meant. */
  machine: plainText(255).optional(),
  harness: plainText(128).optional(),
  image: plainText(512).optional(),
  template: plainText(128).optional(),
  parent: plainText(300).optional(),
  issue: label.optional(),
  workspace: label.optional(),
  kind: z.enum(KINDS).default("developer"),
  protected: z.boolean().default(false),
  budget: budgetInput.optional(),
  /** The caller's whole environment. Without it the agent gets an allow-list of the server's. */
  callerEnv: variables.optional(),
  env: variables.default({}),
  reason: reasonText,
  dryRun: z.boolean().default(false),
});

export type SpawnInput = z.output<typeof spawnSchema>;

const ALLOWED_VARIABLES = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TMUX_TMPDIR|XDG_\w+)$/;

function allowedEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).filter(([name]) => ALLOWED_VARIABLES.test(name));
  return Object.fromEntries(entries) as Record<string, string>;
}

export function resolveDirectory(cwd: string): string {
  const directory = cwd.replace(/^~(?=\/|$)/, () => os.homedir());
  if (!path.isAbsolute(directory)) {
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `The directory "${cwd}" is not a full path.`,
      "Start it with / or ~.",
    );
  }
  return isDirectory(directory) ? fs.realpathSync(directory) : directory;
}

/** `~` is left for the remote machine to expand. */
function remoteDirectory({ cwd }: SpawnInput, parentDirectory: string | undefined): string {
  if (cwd === undefined || /^(~$|~?\/)/.test(cwd)) return cwd ?? parentDirectory ?? "~";
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `The directory "${cwd}" is not a full path.`,
    "Start it with / or ~.",
  );
}

/** Only a process of Curfew's own user gets the caller's environment. `parentDirectory` is that of a parent on the same backend. */
export async function launchFrom(
  input: SpawnInput,
  driver: Driver,
  parentDirectory?: string,
): Promise<Launch> {
  const { image } = input;
  if (image !== undefined && !driver.usesImages)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "That backend runs no images.",
      "Leave out the image, or choose another backend.",
    );
  const command =
    typeof input.command === "string" ? await commandFromLine(input.command) : (input.command ?? []);
  if (!command[0]) {
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "No command was given.",
      "Say what to run, as in: curfew spawn NAME -- claude",
    );
  }
  return {
    command,
    directory: driver.isOnThisMachine
      ? resolveDirectory(input.cwd ?? input.callerCwd ?? "~")
      : remoteDirectory(input, parentDirectory),
    env: { ...(driver.isLocal && (input.callerEnv ?? allowedEnvironment())), ...input.env },
    ...(image !== undefined && { image }),
  };
}
