import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { until } from "@/e2e/support/processes";
import { sh } from "@/e2e/support/programs";

let bench: DriverBench;
beforeEach(() => {
  bench = new DriverBench("tmux");
});
afterEach(() => bench.close());

const READER = sh("stty -icanon; exec timeout --foreground 120 cat >heard");
const heardIn = (directory) =>
  fs.existsSync(`${directory}/heard`) ? fs.readFileSync(`${directory}/heard`, "utf8") : null;

test.each([
  ["synchronized panes", ["set-option", "-w", "-t", "=pair:", "synchronize-panes", "on"]],
  ["copy mode", ["copy-mode", "-t", "=pair:0.0"]],
  ["the tree of sessions", ["choose-tree", "-t", "=pair:0.0"]],
  ["the clock", ["clock-mode", "-t", "=pair:0.0"]],
])("keys reach the agent's pane alone, with %s on", async (_, command) => {
  const directory = await bench.session("pair", READER);
  const neighbour = bench.directory();
  bench.tmux("split-window", "-d", "-t", "=pair:", "-c", neighbour, ...READER);
  await until(() => heardIn(directory) === "" && heardIn(neighbour) === "");
  const run = await bench.adopt("pair");
  bench.tmux(...command);
  await bench.driver.terminal.pressKey(run, "y");
  await bench.driver.terminal.pressKey(run, "Enter");
  await until(() => heardIn(directory) === "y\n");
  bench.tmux("set-buffer", "mine", ";", "paste-buffer", "-t", "=pair:0.1");
  expect(await until(() => heardIn(neighbour))).toBe("mine");
});
