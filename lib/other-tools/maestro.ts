import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { z } from "zod";
import type { Health } from "@/lib/drivers/contract";
import { messageOf } from "@/lib/errors";
import { type OtherTool, RecordFiles, type Session, type ToolRecord } from "./tool";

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

type Entry = z.output<typeof entry>;

const ANSWER_MS = 3000;

function recordOf(entries: Entry[], session: string): ToolRecord | null {
  const named = (name: string): Entry | undefined =>
    entries.find((one) => (one.name ?? one.alias)?.toLowerCase() === name.toLowerCase());
  const own = named(session);
  const [, name = "", suffix] = own ? [] : (session.match(/^(.+?)_(_call|\d+)$/) ?? []);
  const found = own ?? named(name);
  if (!found) return null;
  return {
    // Its API can only mark all of an agent's sessions offline, so it is told of the first alone.
    id: own ? found.id : null,
    name: session,
    team: found.team,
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
    return server === "default" && !tokens ? recordOf(await this.entries(), name) : null;
  }

  /** Its hibernate and delete address tmux by prefix, so that `job1` can hit `job10`. This route runs no tmux command. */
  async tellStopped(id: string): Promise<void> {
    const address = `${this.settings.url.replace(/\/$/, "")}/api/agents/${encodeURIComponent(id)}/session`;
    const { status } = await fetch(address, {
      method: "DELETE",
      redirect: "error",
      signal: AbortSignal.timeout(ANSWER_MS),
    }).catch((error) => {
      throw new Error(`It cannot be reached at ${this.settings.url} (${messageOf(error.cause ?? error)}).`);
    });
    // The last two are for an agent that it has already forgotten.
    if (![200, 404, 410].includes(status)) throw new Error(`It answered ${status}.`);
  }

  byHand(): string {
    return "It shows the agent as offline once it sees that the session has gone.";
  }

  /** From its file, because listing agents through its API registers every tmux session that it finds. */
  private async entries(): Promise<Entry[]> {
    const { home } = this;
    const entries = home ? await this.files.read(path.join(home, "agents", "registry.json")) : null;
    return (entries ?? []).filter(({ deletedAt }) => !deletedAt);
  }
}
