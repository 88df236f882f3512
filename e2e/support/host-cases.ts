import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { DriverBench } from "./drivers";
import { isAlive, pidsIn, signal, until } from "./processes";

const SHELLS = { bash: ["bash", "--norc", "-i"], zsh: ["zsh", "-f", "-i"], dash: ["dash", "-i"] };

/** A program that passes for Claude Code. It notes its pid beside its directory, and lives for `$LIFE` seconds. */
export function installCli(bench: DriverBench) {
  const file = bench.program("claude", "");
  const script = `fs = require("node:fs"); fs.appendFileSync(process.cwd() + ".rounds", process.pid + "\\n"); setTimeout(() => {}, (process.env.LIFE ?? 120) * 1000)`;
  fs.writeFileSync(file, `#!${process.execPath}\n${script}\n`);
}

export const roundsIn = (directory: string) =>
  fs.existsSync(`${directory}.rounds`)
    ? fs.readFileSync(`${directory}.rounds`, "utf8").trim().split("\n").map(Number)
    : [];

/** Where an agent ends and its host begins, for agents in the user's own tmux. */
export function hostCases(title: string, makeBench: () => DriverBench, { isMac = false } = {}) {
  describe(title, () => {
    let bench: DriverBench;
    beforeEach(() => {
      bench = makeBench();
      installCli(bench);
    });
    afterEach(() => bench.close());

    const type = (line) => bench.tmux("send-keys", "-t", "=pane:", line, "Enter");
    const leader = () => Number(bench.tmux("display", "-p", "-t", "=pane:", "#{pane_pid}"));

    async function typed(shell, line) {
      const directory = await bench.session("pane", SHELLS[shell]);
      await until(() => bench.tmux("capture-pane", "-p", "-t", "=pane:") !== "");
      type(line);
      await until(() => roundsIn(directory).length > 0);
      return directory;
    }

    async function expectPrompt(directory) {
      const rounds = roundsIn(directory);
      type("touch back");
      await until(() => fs.existsSync(`${directory}/back`) && pidsIn(directory).length === 1);
      expect(roundsIn(directory)).toEqual(rounds);
    }

    describe.each(isMac ? ["zsh"] : Object.keys(SHELLS))("typed at %s", (shell) => {
      test.each([
        ["gracefully", 5000],
        ["by force", null],
      ])("a loop that is stopped %s in a later round leaves its shell at the prompt", async (_, grace) => {
        const directory = await typed(shell, "for i in $(seq 5); do claude -p task; done");
        const run = await bench.adopt("pane");
        await bench.observe(run);
        signal(roundsIn(directory)[0], "SIGTERM");
        await until(() => roundsIn(directory).length === 2);
        expect((await bench.observe(run)).state).toBe("alive");
        const { survivors, signals } = await bench.stop(run, grace);
        expect([survivors, signals.has(roundsIn(directory)[1])]).toEqual([[], true]);
        await expectPrompt(directory);
      });

      test("a loop that is adopted while it waits between two rounds is the agent", async () => {
        const directory = await typed(shell, "for i in 1 2 3; do LIFE=0 claude -p task; sleep 50; done");
        await until(() => !isAlive(roundsIn(directory)[0]) && pidsIn(directory).length === 2);
        expect((await bench.driver.discover([]))[0].command).toEqual(expect.arrayContaining(["claude"]));
        expect((await bench.stop(await bench.adopt("pane"), null)).survivors).toEqual([]);
        await expectPrompt(directory);
        expect(roundsIn(directory)).toHaveLength(1);
      });

      test("a CLI that the user starts after the agent has ended is theirs", async () => {
        const directory = await typed(shell, "claude");
        const run = await bench.adopt("pane");
        signal(roundsIn(directory)[0], "SIGTERM");
        await until(() => pidsIn(directory).length === 1);
        type("claude");
        await until(() => roundsIn(directory).length === 2);
        expect((await bench.observe(run)).state).toBe("gone");
        expect((await bench.stop(run, null)).signals.size).toBe(0);
      });
    });

    test.skipIf(isMac)("a loop of short rounds is taken for its CLI at every look", async () => {
      await typed("bash", "for i in $(seq 900); do LIFE=0.1 claude -p task; done");
      for (let look = 0; look < 100; look++) {
        expect((await bench.driver.discover([]))[0].command.join(" ")).toContain("claude -p task");
      }
    });

    test("a loop whose shell traps SIGINT is ended all the same", async () => {
      const directory = await typed("bash", "trap '' INT; for i in $(seq 99); do claude -p task; done");
      expect((await bench.stop(await bench.adopt("pane"), null)).survivors).toEqual([]);
      await sleep(500);
      expect(pidsIn(directory).filter((pid) => pid !== leader())).toEqual([]);
    });

    test.each([
      ["in a round", "claude -p task", () => true],
      [
        "between two rounds",
        "LIFE=0 claude -p task; sleep 50",
        (directory) => !isAlive(roundsIn(directory)[0]),
      ],
    ])("a script that is adopted %s is the agent, and is what would be woken", async (when, body, isTime) => {
      fs.writeFileSync(`${bench.root}/loop.sh`, `for i in 1 2 3; do ${body}; done\n`);
      const directory = await typed("bash", `sh ${bench.root}/loop.sh`);
      await until(() => isTime(directory));
      const run = await bench.adopt("pane");
      // Between two rounds only the system's own programs run, and macOS hides their environment.
      const obstacle = isMac && when !== "in a round" ? expect.stringContaining("environment") : null;
      expect([run.launch.command, run.obstacle]).toEqual([["sh", `${bench.root}/loop.sh`], obstacle]);
      expect((await bench.stop(run)).survivors).toEqual([]);
      await expectPrompt(directory);
    });

    test.each(["claude; exec bash --norc", "claude; bash --norc"])(
      "a pane that runs `%s` is the user's once the agent has ended",
      async (line) => {
        const directory = await bench.session("pane", ["sh", "-c", line]);
        await until(() => roundsIn(directory).length > 0);
        const run = await bench.adopt("pane");
        signal(roundsIn(directory)[0], "SIGTERM");
        type("sleep 170 & echo $! >mine");
        await until(() => fs.existsSync(`${directory}/mine`));
        expect((await bench.observe(run)).state).toBe("gone");
        expect((await bench.stop(run, null)).signals.size).toBe(0);
        await bench.driver.release(run);
        expect(isAlive(leader())).toBe(true);
      },
    );

    test("an editor is spared and named when the agent in its terminal is killed", async () => {
      const directory = await bench.session("pane", ["vi", "-u", "NONE", "-n", "-c", "!claude"]);
      await until(() => roundsIn(directory).length > 0);
      const { spared, signals } = await bench.stop(await bench.adopt("pane"), null);
      expect([isAlive(roundsIn(directory)[0]), signals.has(leader())]).toEqual([false, false]);
      expect(spared.map(({ pid }) => pid)).toContain(leader());
    });
  });
}
