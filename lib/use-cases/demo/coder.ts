import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { DemoRole } from "./demo-agents";
import { cyan, dim, green, type LineEditor, yellow } from "./line-editor";
import { between, type Transcript } from "./transcript";

type Action = [tool: string, input: string, result: string, isError?: boolean];

/** So many steps come quickly at the start of a turn, so that the fleet has something to show at once. */
const QUICK_STEPS = 6;
const LIMIT_MS = 2 * 3_600_000;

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
    private readonly role: DemoRole,
    private readonly transcript: Transcript,
  ) {
    editor.onLine = (line) => void this.handleLine(line);
    editor.onEscape = () => {
      this.turn.abort();
      transcript.add({ kind: "turn-end" });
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
      this.call(...this.action(first + step, steps === Number.POSITIVE_INFINITY));
      const pauseMs = step < QUICK_STEPS ? 300 : between(1500, 4000);
      await sleep(pauseMs, null, { signal: turn.signal }).catch(() => {});
    }
    if (this.turn !== turn) return;
    if (finish && !turn.signal.aborted) this.reply(finish());
    this.editor.setBusy(false);
  }

  hear(text: string): void {
    this.transcript.add({ kind: "prompt", text });
    this.editor.print(dim(`» ${text}`));
  }

  /** Ends its turn as a CLI does whose model will not answer. */
  meet(trouble: "rate-limit" | "credit"): void {
    const until = trouble === "rate-limit" ? Date.now() + LIMIT_MS : null;
    const text = until ? "You have used this session's allowance" : "Credit balance is too low";
    if (until) this.transcript.addPlan(100, until);
    this.transcript.add({ kind: "error", cause: trouble, text, until, attempts: 1 });
    this.transcript.add({ kind: "turn-end" });
    this.editor.print(`${yellow("●")} ${text}`);
  }

  /** Has a subagent look something up, with a cheaper model. */
  delegate(name: string): void {
    const subagent = this.transcript.subagent(name, "claude-haiku-4-5");
    const answer = `There are ${between(3, 9)}, all in src/.`;
    subagent.add({ kind: "prompt", text: name });
    subagent.addUsage(10);
    subagent.add({ kind: "reply", text: answer });
    subagent.add({ kind: "turn-end" });
    this.call("Agent", name, answer);
  }

  call(...[tool, input, result, isError]: Action): void {
    this.transcript.addUsage(this.role.responseSize);
    this.transcript.addCall(tool, input, result, isError);
    this.editor.print(`${(isError ? yellow : green)("●")} ${cyan(tool)} ${input} ${dim(`(${result})`)}`);
  }

  private reply(text: string): void {
    this.transcript.addUsage();
    this.transcript.add({ kind: "reply", text });
    this.transcript.add({ kind: "turn-end" });
    this.editor.print(text);
  }

  private action(index: number, isOwnTask: boolean): Action {
    const { file, trouble } = this.role;
    if (trouble === "loop" && isOwnTask)
      return ["Run", `npx playwright test ${file}`, "1 failed: the Pay button never appeared", true];
    const actions: Action[] = [
      ["Read", `src/${file}`, `${between(40, 380)} lines`],
      ["Search", "retryLimit", `${between(2, 14)} matches`],
      ["Edit", `src/${file}`, `${between(2, 30)} lines changed`],
      ["Run", "npm run typecheck", "no errors"],
      ["Run", "npm test", `${between(40, 96)} passed`],
    ];
    return actions[index % actions.length] as Action;
  }

  private handleLine(line: string): Promise<void> {
    if (line === "/exit") process.exit(0);
    this.hear(line);
    const handoffFile = line.match(/handoff to the file (.+\.md) with/)?.[1];
    if (handoffFile) return this.work(2, () => this.writeHandoff(handoffFile));
    if (line.includes("Commit your")) return this.work(2, () => this.commit());
    if (line.includes("reply with one word")) return this.work(0, () => "Understood.");
    return this.work(4, () => "Done. Ready for the next task.");
  }

  private commit(): string {
    git("add", "-A");
    git("commit", "--allow-empty", "-m", `Work in progress on ${this.role.file}`);
    return `Committed ${git("log", "-1", "--format=%h %s")}`;
  }

  private writeHandoff(file: string): string {
    const lines = [
      "# Handoff from a demo agent",
      `Goal: make the retry limit in src/${this.role.file} back off.`,
      `Done: ${git("log", "-1", "--format=%h %s")}, on branch ${git("branch", "--show-current")}.`,
      "Left: cover the timeout path with a test.",
    ];
    fs.writeFileSync(file, `${lines.join("\n\n")}\n`);
    return "Wrote the handoff.";
  }
}
