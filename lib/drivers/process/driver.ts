import { spawn } from "node:child_process";
import { once } from "node:events";
import { CurfewError } from "@/lib/errors";
import type { Owned } from "@/lib/processes/ownership";
import type { ProcessTable } from "@/lib/processes/table";
import type {
  Adoption,
  Candidate,
  Capabilities,
  Driver,
  Health,
  Launch,
  Observation,
  Run,
} from "../contract";
import { LocalDriver, type LocalHandle } from "../local/local-driver";
import { readOutput } from "./output";

const SCREEN_LINES = 36;

/** Runs agents as detached processes, with their output in a file. It needs nothing installed. */
export class ProcessDriver extends LocalDriver implements Driver {
  readonly capabilities: Capabilities = { terminal: false, adopt: false };

  async health(): Promise<Health> {
    return { status: "ok", detail: "Built in." };
  }

  async spawn(run: Run, launch: Launch): Promise<LocalHandle> {
    if (!this.folders.wasLaunched(run)) {
      const [program = "", ...args] = this.folders.prepare(run, launch, "file");
      const env = { PATH: process.env.PATH } as unknown as NodeJS.ProcessEnv;
      const wrapper = spawn(program, args, { cwd: "/", env, detached: true, stdio: "ignore" });
      wrapper.unref();
      await once(wrapper, "spawn");
    }
    const claim = await this.folders.awaitClaim(run);
    this.tracker.register(run.agentId, claim);
    return { version: 1, claim, adopted: false };
  }

  async discover(): Promise<Candidate[]> {
    return [];
  }

  async adopt(): Promise<Adoption> {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "This backend cannot adopt.",
      "Adopt a tmux session instead.",
    );
  }

  protected async survey(): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    return (run, table, owned) =>
      this.isRunning(run, table)
        ? this.alive(owned, readOutput(this.folders.file(run, "output"), SCREEN_LINES) ?? "")
        : this.gone(owned, this.folders.readExit(run));
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    return readOutput(this.folders.file(run, "output"), lines);
  }

  async sendInput(): Promise<void> {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "This agent has no terminal to type into.",
      "Start agents that take input on the tmux backend.",
    );
  }

  attachCommand(run: Run): string[] | null {
    return run.handle && ["tail", "-n", "200", "-F", this.folders.file(run, "output")];
  }

  freezeObstacle(): string | null {
    return null;
  }
}
