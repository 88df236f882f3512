import os from "node:os";
import path from "node:path";
import { z } from "zod";
import type { Health } from "@/lib/backends/drivers/contract";
import { unique } from "@/lib/util/collections";
import { exec } from "@/lib/util/exec";
import { findProgram, isDirectory } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { type KnownAs, type OtherTool, RecordFiles, type Session, type ToolRecord } from "./tool";

export const overdeckSettings = z.strictObject({
  home: z.string().startsWith("/", "must be a full path").optional(),
  /** Its CLI, by name or full path. */
  program: z.string().default("pan"),
});

const text = z.string().optional().catch(undefined);
const state = z.object({
  id: z.string(),
  issueId: text,
  workspace: text,
  harness: text,
  sessionId: text,
  role: text,
  pausedReason: text,
});

/** With a custom home, Overdeck adds a hash to its tmux server's name. */
const SERVER = /^overdeck(-[0-9a-f]{8})?$/;
/** `pan` treats any other name as an issue id, and acts on that issue's agent. */
const AGENT_ID = /^((agent|planning|conv|strike|inspect)-[\w.-]+|flywheel-orchestrator|sequencer-runner)$/;
const WORKER = /^(agent|planning|strike|inspect|review|specialist)-/;
const CHECKER = /^agent-(.+?)-(review|test)(-|$)/;
const PAN_MS = 15_000;
/** After 0.41, `pan unpause` ends the agent's session and starts a copy of its own. */
const LAST_PLAIN_UNPAUSE = 41;

function isOwn({ server }: Session): boolean {
  return SERVER.test(server) || server === process.env.OVERDECK_TMUX_SOCKET_NAME;
}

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
    return isOwn(session) ? this.recordOf(session) : null;
  }

  async sessionOf({ id, session }: KnownAs): Promise<Session | null> {
    const server = process.env.OVERDECK_TMUX_SOCKET_NAME || "overdeck";
    return session ?? (id ? { server, name: id, tokens: { agentId: id } } : null);
  }

  /** Pausing an issue's work agent pauses the issue, and that stops its review and test agents. */
  async endsWith(id: string, openSessions: () => Promise<Session[]>): Promise<string[]> {
    const issue = (await this.stateOf(id))?.issueId?.toLowerCase();
    if (id !== `agent-${issue}`) return [];
    const names: string[] = [];
    for (const { name, tokens } of (await openSessions()).filter(isOwn)) {
      const found = await this.stateOf(name).catch(() => null);
      const [, issueByName, roleByName] = name.match(CHECKER) ?? [];
      const role = found?.role ?? tokens?.role ?? roleByName;
      const isOfIssue = (found?.issueId ?? tokens?.issue ?? issueByName)?.toLowerCase() === issue;
      if (isOfIssue && (role === "review" || role === "test")) names.push(name);
    }
    return unique(names).sort();
  }

  /** Never `pan kill`: that removes the issue's Docker volumes, and does not always hold the watchdog off. */
  async tellStopped(id: string, reason: string): Promise<void> {
    await this.pan("pause", id, "--reason", reason);
  }

  async tellStarted(id: string): Promise<string | null> {
    const { pausedReason } = (await this.stateOf(id)) ?? {};
    if (pausedReason && !pausedReason.startsWith("Curfew:"))
      return "Overdeck can see its session, and keeps it marked as paused, because Curfew did not set that pause.";
    const minor = (await this.pan("--version").catch(() => "")).match(/\b0\.(\d+)\.\d+/)?.[1];
    if (!minor || Number(minor) > LAST_PLAIN_UNPAUSE)
      return "Overdeck can see its session, and keeps it marked as paused: `pan unpause` would replace it with a copy of its own.";
    await this.pan("unpause", id);
    return null;
  }

  manualRemedy(id: string): string {
    return `Its watchdog may start the agent again, unless you run: ${shellJoin(["pan", "pause", id])}`;
  }

  private async pan(...args: string[]): Promise<string> {
    const env = { ...process.env, OVERDECK_HOME: this.home ?? undefined };
    const { status, stdout, stderr } = await exec(this.settings.program, args, { env, timeoutMs: PAN_MS });
    if (status === 0) return stdout;
    const said = oneLine(stderr || stdout).trim();
    throw new Error(`pan ${args[0]} failed: ${said.slice(0, 300)}`);
  }

  private async stateOf(name: string): Promise<z.output<typeof state> | null> {
    const { home } = this;
    return home && AGENT_ID.test(name)
      ? this.files.read(path.join(home, "agents", name, "state.json"))
      : null;
  }

  private async recordOf({ name, tokens = {} }: Session): Promise<ToolRecord> {
    const found = await this.stateOf(name);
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
