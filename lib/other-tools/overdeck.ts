import os from "node:os";
import path from "node:path";
import { z } from "zod";
import type { Health } from "@/lib/drivers/contract";
import { exec } from "@/lib/util/exec";
import { findProgram, isDirectory } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { type OtherTool, RecordFiles, type Session, type ToolRecord } from "./tool";

export const overdeckSettings = z.strictObject({
  home: z.string().startsWith("/", "must be a full path").optional(),
  /** Its CLI, by name or full path. */
  program: z.string().default("pan"),
});

const text = z.string().optional().catch(undefined);
const state = z.object({ id: z.string(), issueId: text, workspace: text, harness: text, sessionId: text });

/** With a home of its own, it adds a hash. */
const SERVER = /^overdeck(-[0-9a-f]{8})?$/;
/** `pan` takes anything else for an issue, and acts on that issue's agent. */
const AGENT_ID = /^((agent|planning|conv|strike|inspect)-[\w.-]+|flywheel-orchestrator|sequencer-runner)$/;
const WORKER = /^(agent|planning|strike|inspect|review|specialist)-/;
const PAN_MS = 15_000;

export class Overdeck implements OtherTool {
  readonly name = "overdeck";
  readonly title = "Overdeck";
  readonly hasWatchdog = true;
  private readonly files = new RecordFiles(state);

  constructor(private readonly settings: z.output<typeof overdeckSettings>) {}

  get home(): string | null {
    const home = this.settings.home ?? (process.env.OVERDECK_HOME || path.join(os.homedir(), ".overdeck"));
    return isDirectory(home) ? home : null;
  }

  async health(): Promise<Health> {
    const { program } = this.settings;
    return findProgram(program, process.env.PATH, "/")
      ? { status: "ok", detail: this.home ?? "" }
      : {
          status: "failing",
          detail: `${program} is not on the server's PATH, so Overdeck cannot be told of a stop.`,
        };
  }

  async recognise(session: Session): Promise<ToolRecord | null> {
    const isOwn = SERVER.test(session.server) || session.server === process.env.OVERDECK_TMUX_SOCKET_NAME;
    return isOwn ? this.recordOf(session) : null;
  }

  /** Never `pan kill`: that removes the issue's Docker volumes, and does not always hold the watchdog off. */
  async tellStopped(id: string, reason: string): Promise<void> {
    const env = { ...process.env, OVERDECK_HOME: this.home ?? undefined };
    const { status, stdout, stderr } = await exec(this.settings.program, ["pause", id, "--reason", reason], {
      env,
      timeoutMs: PAN_MS,
    });
    if (status !== 0)
      throw new Error(
        `pan pause failed: ${oneLine(stderr || stdout)
          .trim()
          .slice(0, 300)}`,
      );
  }

  byHand(id: string): string {
    return `Its watchdog may start the agent again, unless you run: ${shellJoin(["pan", "pause", id])}`;
  }

  private async recordOf({ name, tokens = {} }: Session): Promise<ToolRecord> {
    const isId = AGENT_ID.test(name);
    const found =
      isId && this.home ? await this.files.read(path.join(this.home, "agents", name, "state.json")) : null;
    const isConversation = name.startsWith("conv-") || tokens.role === "conversation";
    return {
      id: found && name,
      name,
      issue: found?.issueId ?? tokens.issue,
      directory: found?.workspace,
      harness: found?.harness ?? tokens.harness,
      conversationId: found?.sessionId,
      role: isConversation ? "conversation" : WORKER.test(name) || tokens.issue ? "agent" : "sidecar",
    };
  }
}
