import { spawn } from "node:child_process";
import { once } from "node:events";
import { lookUp } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Owned } from "@/lib/backends/processes/ownership";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { candidateGone } from "../answers";
import type { Adoption, Candidate, Driver, Health, Observation, Run } from "../contract";
import { claimOf } from "../local/claims";
import { LocalFreezer, UNDER_A_SHELL } from "../local/freezer";
import { LocalDriver } from "../local/local-driver";
import type { LocalHandle } from "../local/run-folders";
import { CliFinder } from "./discovery";
import { readOutput, writtenAt } from "./output";

const SCREEN_LINES = 36;

function freezeObstacle(run: Run): string | null {
  const claim = claimOf(run);
  const hasTerminal = claim?.adopted && (lookUp(claim.shell ?? claim.leader)?.foregroundGroupId ?? -1) > 0;
  return hasTerminal && !claim.cgroup ? UNDER_A_SHELL : null;
}

/** Runs agents as detached processes with their output in a file, and adopts agent CLIs from outside tmux. */
export class ProcessDriver extends LocalDriver implements Driver {
  readonly freezer = new LocalFreezer(this.machine, freezeObstacle);
  private readonly finder = new CliFinder(this.options);

  async health(): Promise<Health> {
    return { status: "ok", detail: "Built in." };
  }

  async spawn(run: Run, launch: Launch): Promise<LocalHandle> {
    if (!this.folders.wasLaunched(run)) {
      const [program = "", ...args] = this.prepare(run, launch, "file");
      const env = { PATH: process.env.PATH } as unknown as NodeJS.ProcessEnv;
      const wrapper = spawn(program, args, { cwd: "/", env, detached: true, stdio: "ignore" });
      wrapper.unref();
      await once(wrapper, "spawn");
    }
    const claim = await this.folders.awaitClaim(run);
    this.tracker.register(run.agentId, claim);
    return { version: 1, claim };
  }

  async discover(known: Run[]): Promise<Candidate[]> {
    const { table, found } = await this.finder.find();
    return found.filter(({ agent }) => !this.isTaken(table, agent, known)).map(({ candidate }) => candidate);
  }

  async adopt(run: Run, candidateId: string): Promise<Adoption> {
    const found = (await this.finder.find()).found.find(({ candidate }) => candidate.id === candidateId);
    if (!found) throw candidateGone("That process has ended.");
    const { claim, ...relaunch } = found.adoption();
    return { ...relaunch, handle: await this.contain(run, { version: 1, claim }) };
  }

  protected async survey(): Promise<(run: Run, table: ProcessTable, owned: Owned) => Observation> {
    return (run, table, owned) => {
      if (!this.isRunning(run, table)) return this.gone(owned, this.folders.readExit(run));
      if (claimOf(run)?.adopted) return this.alive(owned, null);
      const file = this.folders.file(run, "output");
      return { ...this.alive(owned, readOutput(file, SCREEN_LINES) ?? ""), outputMark: writtenAt(file) };
    };
  }

  async readScreen(run: Run, lines: number): Promise<string | null> {
    return readOutput(this.folders.file(run, "output"), lines);
  }

  attachCommand(run: Run): string[] | null {
    return claimOf(run)?.adopted === false
      ? ["tail", "-n", "200", "-F", this.folders.file(run, "output")]
      : null;
  }
}
