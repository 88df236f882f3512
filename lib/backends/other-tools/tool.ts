import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import type { Health } from "@/lib/backends/drivers/contract";
import type { Session } from "@/lib/backends/processes/launch";
import { batched } from "@/lib/util/batched";
import { readIfPresent } from "@/lib/util/files";

/** What another tool knows of one of its agents. */
export interface ToolRecord {
  /** What the tool calls it, or null if there is nothing to tell the tool when it stops. */
  id: string | null;
  name: string;
  issue?: string;
  team?: string;
  directory?: string;
  harness?: string;
  conversationId?: string;
  /** Stop all spares conversations, which are people's, and sidecars, which all agents share. */
  role: "agent" | "conversation" | "sidecar";
}

export type { Session };

/** A tool that starts agents in tmux or Herdr, and keeps records of its own. */
export interface OtherTool {
  readonly name: string;
  readonly title: string;
  /** It restarts an agent that dies unexpectedly, so a stop is not complete until it has been told. */
  readonly hasWatchdog: boolean;
  /** Where its records are. Null if it is not on this machine. */
  readonly home: string | null;
  health(): Promise<Health>;
  /** Null if the session is not this tool's. It throws while the records cannot be read. */
  recognise(session: Session): Promise<ToolRecord | null>;
  /** Where it would look for that agent now. Null if it no longer would. */
  sessionOf(known: KnownAs): Promise<Session | null>;
  /** The other agents that `tellStopped` would end, by name. */
  endsWith(id: string, openSessions: () => Promise<Session[]>): Promise<string[]>;
  /** Records the stop in the tool. It must delete nothing, and end no agent that `endsWith` does not name. */
  tellStopped(id: string, reason: string): Promise<void>;
  /** Records in the tool that the agent runs again. It must start nothing. Returns a note on anything left undone. */
  tellStarted(id: string, directory: string): Promise<string | null>;
  /** What a person can do if telling the tool failed. */
  manualRemedy(id: string): string;
}

const ATTEMPTS = 5;
const RETRY_MS = 60;

/** Reads files that their tool overwrites in place, so that a read may see a half-written one. */
export class RecordFiles<Shape extends z.ZodType> {
  private readonly lastGood = new Map<string, z.output<Shape>>();

  constructor(private readonly shape: Shape) {}

  /** Null if there is no such file. If it stays unreadable, its last good content is returned, never an empty one. */
  read(file: string): Promise<z.output<Shape> | null> {
    return this.readOnce(file, null);
  }

  private readonly readOnce = batched(async (file: string, callers: null[]) => {
    const records = await this.readWhole(file);
    return callers.map(() => records);
  });

  private async readWhole(file: string): Promise<z.output<Shape> | null> {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const text = readIfPresent(file);
      if (text === null) {
        this.lastGood.delete(file);
        return null;
      }
      try {
        this.lastGood.set(file, this.shape.parse(JSON.parse(text)));
        break;
      } catch {
        await sleep(RETRY_MS);
      }
    }
    const known = this.lastGood.get(file);
    if (known !== undefined) return known;
    throw new Error(`${file} is half written or damaged.`);
  }
}

/** How the tool identifies an agent, as stored at adoption. */
export interface KnownAs {
  id: string | null;
  session?: Session;
}
