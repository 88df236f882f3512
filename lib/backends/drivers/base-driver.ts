import { CurfewError } from "@/lib/util/errors";
import type {
  Capabilities,
  FreezeResult,
  Loss,
  ProcessSummary,
  Purpose,
  Retirement,
  Run,
  Terminal,
} from "./contract";

export const NO_CAPABILITIES: Capabilities = {
  spawn: false,
  images: false,
  adopt: false,
  terminal: false,
  messages: false,
  freeze: false,
  local: false,
};

function refuseInput(): never {
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "This agent has no terminal to type into.",
    "Start agents that take input on a backend with a terminal, such as tmux.",
  );
}

/** What a driver does about each thing that it lacks. */
export abstract class BaseDriver {
  readonly isExperimental: boolean = false;

  onDeath(_listener: (runId: string) => void): () => void {
    return () => {};
  }

  async readTerminal(_run: Run): Promise<Terminal | null> {
    return null;
  }

  async stageText(_run: Run, _id: string, _text: string): Promise<void> {
    refuseInput();
  }

  async pasteStaged(_run: Run, _id: string): Promise<void> {
    refuseInput();
  }

  async pressKey(_run: Run, _key: string): Promise<void> {
    refuseInput();
  }

  async discardStaged(_run: Run, _id: string): Promise<void> {}

  async eraseTyped(_run: Run, _count: number): Promise<void> {
    refuseInput();
  }

  async sendMessage(_run: Run, _text: string): Promise<void> {
    refuseInput();
  }

  attachCommand(_run: Run): string[] | null {
    return null;
  }

  freezeObstacle(_run: Run): string | null {
    return "Its backend has no way to freeze it.";
  }

  async freeze(run: Run): Promise<FreezeResult> {
    throw new CurfewError("FAILED_PRECONDITION", this.freezeObstacle(run) ?? "", "Pause it by stopping it.");
  }

  async thaw(_run: Run): Promise<ProcessSummary[]> {
    return [];
  }

  lossOf(_run: Run, _purpose: Purpose): Loss | null {
    return null;
  }

  wakeNote(_run: Run): string | null {
    return null;
  }

  async retire(_run: Run, _terms: Retirement): Promise<string | null> {
    return null;
  }

  close(): void {}
}
