import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { cyan, dim, green, type LineEditor } from "./line-editor";

export const between = (low: number, high: number): number => Math.round(low + Math.random() * (high - low));

export function think(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end; ) Math.sqrt(Math.random());
}

function git(...args: string[]): string {
  return execFileSync("git", args, {
    env: { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" },
    encoding: "utf8",
  }).trim();
}

/** Pretends to write code, but really commits and really writes a handoff when Curfew asks. */
export class Coder {
  private turn = new AbortController();

  constructor(
    private readonly editor: LineEditor,
    private readonly file: string,
    private readonly transcript: string,
  ) {
    editor.onLine = (line) => void this.handleLine(line);
    editor.onEscape = () => {
      this.turn.abort();
      editor.print(dim("Interrupted."));
    };
  }

  /** A new turn replaces the one under way. */
  async work(steps: number, finish?: () => string): Promise<void> {
    this.turn.abort();
    const turn = new AbortController();
    this.turn = turn;
    this.editor.setBusy(true);
    const first = between(0, 4);
    for (let step = 0; step < steps && !turn.signal.aborted; step++) {
      think(between(5, 90));
      this.say(`${green("●")} ${this.action(first + step)}`);
      await sleep(step < 3 ? 300 : between(1500, 4000), null, { signal: turn.signal }).catch(() => {});
    }
    if (this.turn !== turn) return;
    if (finish && !turn.signal.aborted) this.say(finish());
    this.editor.setBusy(false);
  }

  private say(text: string): void {
    fs.appendFileSync(this.transcript, `${text}\n`);
    this.editor.print(text);
  }

  private action(index: number): string | undefined {
    return [
      `${cyan("Read")} src/${this.file} ${dim(`(${between(40, 380)} lines)`)}`,
      `${cyan("Search")} retryLimit ${dim(`(${between(2, 14)} matches)`)}`,
      `${cyan("Plan")} the next change to src/${this.file}`,
      `${cyan("Run")} npm run typecheck: ${green("no errors")}`,
      `${cyan("Run")} npm test: ${green(`${between(40, 96)} passed`)}`,
    ][index % 5];
  }

  private handleLine(line: string): Promise<void> {
    if (line === "/exit") process.exit(0);
    this.say(dim(`» ${line}`));
    const handoffFile = line.match(/handoff to the file (.+\.md) with/)?.[1];
    if (handoffFile) return this.work(2, () => this.writeHandoff(handoffFile));
    if (line.includes("Commit your")) return this.work(2, () => this.commit());
    if (line.includes("reply with one word")) return this.work(0, () => "Understood.");
    return this.work(4, () => "Done. Ready for the next task.");
  }

  private commit(): string {
    git("add", "-A");
    git("commit", "--allow-empty", "-m", `Work in progress on ${this.file}`);
    return `${green("●")} ${cyan("Committed")} ${git("log", "-1", "--format=%h %s")}`;
  }

  private writeHandoff(file: string): string {
    const lines = [
      "# Handoff from a demo agent",
      `Goal: make the retry limit in src/${this.file} back off.`,
      `Done: ${git("log", "-1", "--format=%h %s")}, on branch ${git("branch", "--show-current")}.`,
      "Left: cover the timeout path with a test.",
    ];
    fs.writeFileSync(file, `${lines.join("\n\n")}\n`);
    return `${green("●")} ${cyan("Wrote")} the handoff.`;
  }
}
