import os from "node:os";
import { z } from "zod";
import { CurfewError, type ErrorCode, messageOf } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { findProgram, isDirectory } from "@/lib/util/files";
import { oneLine } from "@/lib/util/terminal-text";
import { Unreachable } from "../unreachable";
import type { MurmurSettings } from "./settings";

export interface Listed {
  slug: string;
  /** In lower case with hyphens, such as `task-complete`. */
  phase: string;
  progress: string;
  costUsd?: number;
}

const ANSWER_MS = 60_000;
const LIST_MS = 15_000;

const HINTS: Partial<Record<ErrorCode, string>> = {
  NOT_FOUND: "Check it with `murmur ls -a`.",
  UNAUTHENTICATED: "Run `murmur auth` as the user that Curfew runs as, in the backend's `directory`.",
  PERMISSION_DENIED: "Check the account that `murmur auth` signed in with.",
  INVALID_ARGUMENT: "Check it with `murmur status`.",
};

/** It must not look like a flag, or be empty: on one of murmur's VMs that means the caller itself. */
const SLUG = /^[a-z0-9][\w-]*(\/[a-z0-9][\w-]*)*$/;

/** murmur's docs name these fields but not their types. */
const listing = z.array(
  z.object({
    slug: z.string(),
    phase: z.string(),
    progress: z
      .union([z.string(), z.object({ label: z.string().nullish() })])
      .nullish()
      .catch(null),
    cost: z
      .union([z.number(), z.string().transform((text) => Number(text.replace(/[$,]/g, "")))])
      .pipe(z.number().positive().max(1e6))
      .optional()
      .catch(undefined),
  }),
);

function phaseOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/^phase_/, "")
    .replaceAll("_", "-");
}

export function parseListing(output: string): Listed[] {
  try {
    return listing
      .parse(JSON.parse(output) ?? [])
      .filter(({ slug }) => SLUG.test(slug))
      .map(({ slug, phase, progress, cost }) => ({
        slug,
        costUsd: cost,
        phase: phaseOf(phase),
        progress: oneLine((typeof progress === "string" ? progress : progress?.label) ?? "").slice(0, 500),
      }));
  } catch {
    throw new Unreachable("murmur listed its agents in a form that Curfew cannot read.");
  }
}

export class MurmurCli {
  constructor(private readonly settings: MurmurSettings) {}

  get program(): string | null {
    return findProgram(this.settings.program ?? "murmur", process.env.PATH, "/");
  }

  /** Includes agents that have ended. */
  async list(): Promise<Listed[]> {
    return parseListing(await this.run(["ls"], ["-a", "-json"], LIST_MS));
  }

  async phase(slug: string): Promise<string> {
    const phase = (await this.act(["status"], slug)).match(/^phase:\s*(\S+)/im)?.[1];
    if (phase) return phaseOf(phase);
    throw new Unreachable(`murmur's status of ${slug} names no phase.`);
  }

  act(command: string[], slug: string, ...rest: string[]): Promise<string> {
    if (!SLUG.test(slug))
      throw new CurfewError("INVALID_ARGUMENT", `"${slug}" is no murmur agent.`, "Adopt it again.");
    return this.run(command, [slug, ...rest], ANSWER_MS);
  }

  private async run(command: string[], args: string[], timeoutMs: number): Promise<string> {
    const { workspace, program = "murmur", directory } = this.settings;
    if (directory && !isDirectory(directory))
      throw new Unreachable(
        `murmur's directory, ${directory}, does not exist.`,
        "Set the backend's `directory` to the repository that holds .murmur/.",
      );
    const flags = workspace ? ["--workspace", workspace] : [];
    const { status, stdout, stderr } = await exec(this.program ?? program, [...command, ...flags, ...args], {
      timeoutMs,
      cwd: directory ?? [os.homedir()].find(isDirectory),
    }).catch((error) => {
      throw new Unreachable(`murmur cannot be reached. ${messageOf(error)}`);
    });
    if (status === 0) return stdout;
    const said =
      oneLine(stderr || stdout)
        .trim()
        .slice(0, 300) || `exit status ${status}`;
    const message = `murmur ${command.join(" ")} failed: ${said.replace(/\.$/, "")}.`;
    // gRPC's codes are also written as NotFound and the like.
    const known = Object.entries(HINTS).find(([code]) =>
      new RegExp(`\\b${code.replace("_", "_?")}\\b`, "i").test(said),
    );
    throw known ? new CurfewError(known[0] as ErrorCode, message, known[1]) : new Unreachable(message);
  }
}
