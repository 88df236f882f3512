import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { inspector } from "@/lib/backends/processes/inspector";
import { sendSignal } from "@/lib/backends/processes/signal";
import { CurfewError } from "@/lib/util/errors";
import { withoutColour } from "@/lib/util/terminal-text";
import { pollUntil } from "@/lib/util/wait";
import type { Run, TerminalState } from "../contract";
import type { Size } from "../streams/screen";
import { type Attachment, type AttachmentEvents, StreamTerminal } from "../streams/terminal";
import type { Client } from "./client";

export interface Target {
  client: Client;
  id: string;
}

/** Whoever attaches sets the session's size, and it draws by position, so any screen that is large enough will do. */
export const ANY_SIZE: Size = { columns: 400, rows: 120 };

const UNUSED_MS = 5000;
const FIRST_DRAW_MS = 5000;
const REDRAW_MS = 150;
const DETACH_MS = 2000;

/** What `claude attach` shows until the session has drawn itself. */
const NOT_DRAWN = /^$|^(Attaching|Waiting for session|Session is starting).*$/;

async function attach({ client, id }: Target, events: AttachmentEvents): Promise<Attachment> {
  const [program = "", ...before] = client.program;
  const env = client.env as NodeJS.ProcessEnv;
  const child = spawn(program, [...before, "attach", id], {
    cwd: "/",
    env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  await once(child, "spawn");
  const process = inspector().read(child.pid ?? 0);
  child.stdout.on("data", events.onOutput);
  child.on("close", events.onClose);
  // It may exit with input unread.
  child.stdin.on("error", () => {});
  return {
    write: (text) => void child.stdin.write(text),
    isShell: false,
    close() {
      child.stdin.end();
      if (process) setTimeout(() => sendSignal(process, "SIGKILL"), DETACH_MS).unref();
    },
  };
}

/** Types through `claude attach`. That is a process of its own and resizes the session, so it runs only while in use. */
export class AttachedTerminal extends StreamTerminal {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  /** `find` gives null unless the session can answer: attaching restarts one that is stopped or frozen. */
  constructor(
    homeRoot: string,
    private readonly find: (run: Run) => Promise<Target | null>,
  ) {
    const open = async (run: Run, events: AttachmentEvents): Promise<Attachment> => {
      const target = await find(run);
      if (target) return attach(target, events);
      throw new CurfewError(
        "FAILED_PRECONDITION",
        "Its background session is paused or not running, or Claude Code's daemon has died.",
        "Check it with `claude agents`.",
      );
    };
    super(homeRoot, open, ANY_SIZE);
  }

  override async open(run: Run): ReturnType<StreamTerminal["open"]> {
    clearTimeout(this.timers.get(run.runId));
    this.timers.delete(run.runId);
    const isNew = !this.isAttached(run);
    const opened = await super.open(run);
    const isDrawn = async (): Promise<boolean> =>
      !this.isAttached(run) || !NOT_DRAWN.test(withoutColour((await opened.screen.read()).screen).trim());
    await pollUntil(isDrawn, { timeoutMs: FIRST_DRAW_MS });
    // A frame may arrive in parts.
    if (isNew) await sleep(REDRAW_MS);
    clearTimeout(this.timers.get(run.runId));
    this.timers.set(run.runId, setTimeout(() => this.detach(run.runId), UNUSED_MS).unref());
    return opened;
  }

  override async read(run: Run): Promise<TerminalState | null> {
    return this.isAttached(run) || (await this.find(run)) ? super.read(run) : null;
  }

  override detach(runId: string): void {
    clearTimeout(this.timers.get(runId));
    this.timers.delete(runId);
    super.detach(runId);
  }
}
