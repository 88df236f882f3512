import fs from "node:fs";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { hostCases, installCli, roundsIn } from "@/e2e/support/host-cases";
import { isAlive, pidsIn, until } from "@/e2e/support/processes";

hostCases("in tmux", () => new DriverBench("tmux"));

describe("outside tmux", () => {
  let bench: DriverBench;
  beforeEach(() => {
    bench = new DriverBench("process");
    installCli(bench);
  });
  afterEach(() => bench.close());

  test.each([
    ["in a round", "claude -p task"],
    ["between two rounds", "LIFE=0 claude -p task; sleep 50"],
  ])("a script that is adopted %s is ended whole", async (when, body) => {
    const directory = bench.directory();
    fs.writeFileSync(`${directory}/loop.sh`, `for i in 1 2 3; do ${body}; done\n`);
    bench.bystander(["script", "-qc", "bash loop.sh", "/dev/null"], directory, {}, "pipe");
    await until(
      () => roundsIn(directory).length > 0 && isAlive(roundsIn(directory)[0]) === (when === "in a round"),
    );
    const offered = await bench.driver.discover([]);
    expect(offered.map(({ command }) => command)).toEqual([["bash", "loop.sh"]]);
    expect((await bench.stop(await bench.adopt(offered[0].name), null)).survivors).toEqual([]);
    await until(() => pidsIn(directory).length === 0);
    expect(roundsIn(directory)).toHaveLength(1);
  });

  test("a CLI that only prints its help is not offered", async () => {
    const directory = bench.directory();
    bench.bystander(["claude", "--help"], directory);
    await until(() => roundsIn(directory).length > 0);
    expect(await bench.driver.discover([])).toEqual([]);
  });

  test("screen and its other windows outlive an agent in one of them", async () => {
    const directory = bench.directory();
    fs.writeFileSync(`${bench.root}/.screenrc`, "screen sleep 170\nscreen claude\n");
    const screen = bench.bystander(["screen", "-D", "-m"], directory, { SCREENDIR: `${bench.root}/screens` });
    await until(() => roundsIn(directory).length > 0);
    const [{ name }] = await bench.driver.discover([]);
    const { signals, spared } = await bench.stop(await bench.adopt(name), null);
    expect([[...signals.keys()], spared.map(({ pid }) => pid)]).toEqual([roundsIn(directory), [screen]]);
  });
});
