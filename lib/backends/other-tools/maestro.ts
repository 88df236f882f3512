import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { z } from "zod";
import type { Health } from "@/lib/backends/drivers/contract";
import { messageOf } from "@/lib/util/errors";
import { type KnownAs, type OtherTool, RecordFiles, type Session, type ToolRecord } from "./tool";

export const maestroSettings = z.strictObject({
  home: z.string().startsWith("/", "must be a full path").optional(),
  url: z.url({ protocol: /^https?$/, error: "must be a web address" }).default("http://127.0.0.1:23000"),
});

const text = z.string().optional().catch(undefined);
const entry = z.object({
  id: z.string(),
  name: text,
  alias: text,
  program: text,
  workingDirectory: text,
  claudeSessionId: text,
  team: text,
  deletedAt: text,
});

const team = z.object({ name: z.string(), agentIds: z.array(z.unknown()).catch([]), type: text });

type Entry = z.output<typeof entry>;
type Team = z.output<typeof team>;

const ANSWER_MS = 3000;

/** An agent can be in several teams. A closed team wins, because it is the one that restricts the agent. */
function teamOf({ id, team: fromProfile }: Entry, teams: Team[]): string | undefined {
  const own = teams.filter(({ agentIds }) => agentIds.includes(id));
  const chosen =
    own.find(({ type }) => type === "closed") ?? own.find(({ name }) => name === fromProfile) ?? own[0];
  return chosen?.name ?? fromProfile;
}

async function recordOf(
  entries: Entry[],
  teams: () => Promise<Team[]>,
  session: string,
): Promise<ToolRecord | null> {
  const named = (name: string): Entry | undefined =>
    entries.find((one) => (one.name ?? one.alias)?.toLowerCase() === name.toLowerCase());
  const own = named(session);
  const [, name = "", suffix] = own ? [] : (session.match(/^(.+?)_(_call|\d+)$/) ?? []);
  const found = own ?? named(name);
  if (!found) return null;
  return {
    // Its API can only mark all of an agent's sessions offline, so it is told only about the main session.
    id: own ? found.id : null,
    name: session,
    team: teamOf(found, await teams()),
    directory: found.workingDirectory,
    harness: found.program,
    conversationId: own?.claudeSessionId,
    role: suffix === "_call" ? "conversation" : "agent",
  };
}

export class Maestro implements OtherTool {
  readonly name = "maestro";
  readonly title = "AI Maestro";
  readonly hasWatchdog = false;
  private readonly files = new RecordFiles(z.array(entry));
  private readonly teamFiles = new RecordFiles(z.object({ teams: z.array(team).default([]) }));

  constructor(private readonly settings: z.output<typeof maestroSettings>) {}

  get home(): string | null {
    const home = this.settings.home ?? path.join(os.homedir(), ".aimaestro");
    return fs.existsSync(home) ? home : null;
  }

  health(): Promise<Health> {
    return this.entries().then(
      () => ({ status: "ok", detail: this.home ?? "" }),
      (error) => ({ status: "failing", detail: messageOf(error) }),
    );
  }

  async recognise({ server, name, tokens }: Session): Promise<ToolRecord | null> {
    // Only Herdr's panes have tokens, and it uses tmux alone.
    return server === "default" && !tokens ? recordOf(await this.entries(), () => this.teams(), name) : null;
  }

  /** It may have been renamed or deleted there meanwhile. */
  async sessionOf({ id, session }: KnownAs): Promise<Session | null> {
    if (!id) return session ?? null;
    const found = (await this.entries()).find((one) => one.id === id);
    const name = found?.name ?? found?.alias;
    return name ? { server: "default", name } : null;
  }

  async endsWith(): Promise<string[]> {
    return [];
  }

  /** Its hibernate and delete routes are avoided: they match tmux sessions by prefix, so `job1` can hit `job10`. */
  tellStopped(id: string): Promise<void> {
    return this.callSessionRoute(id, { method: "DELETE" });
  }

  async tellStarted(id: string, workingDirectory: string): Promise<null> {
    const session = await this.sessionOf({ id });
    const body = JSON.stringify({ sessionName: session?.name, workingDirectory });
    await this.callSessionRoute(id, {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    return null;
  }

  manualRemedy(): string {
    return "It shows the agent as offline once it sees that the session has gone.";
  }

  /** It only marks the session online or offline, and runs no tmux command. */
  private async callSessionRoute(id: string, request: RequestInit): Promise<void> {
    const address = `${this.settings.url.replace(/\/$/, "")}/api/agents/${encodeURIComponent(id)}/session`;
    const { status } = await fetch(address, {
      ...request,
      redirect: "error",
      signal: AbortSignal.timeout(ANSWER_MS),
    }).catch((error) => {
      throw new Error(`It cannot be reached at ${this.settings.url} (${messageOf(error.cause ?? error)}).`);
    });
    // 404 and 410 mean that it has already forgotten the agent.
    if (![200, 404, 410].includes(status)) throw new Error(`It answered ${status}.`);
  }

  private async teams(): Promise<Team[]> {
    const { home } = this;
    return (home ? await this.teamFiles.read(path.join(home, "teams", "teams.json")) : null)?.teams ?? [];
  }

  /** From its file, because listing agents through its API registers every tmux session that it finds. */
  private async entries(): Promise<Entry[]> {
    const { home } = this;
    const entries = home ? await this.files.read(path.join(home, "agents", "registry.json")) : null;
    return (entries ?? []).filter(({ deletedAt }) => !deletedAt);
  }
}
