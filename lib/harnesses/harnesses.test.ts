import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { ROOT } from "@/e2e/support/sandbox";
import { argumentsOf, harnessNamed, recogniseHarness } from ".";
import { judgeActivity } from "./activity";

test.each([
  ["claude --model opus", "claude", true],
  ["/usr/local/bin/claude -p hello", "claude", false],
  ["node /usr/lib/node_modules/@openai/codex/bin/codex.js", "codex", true],
  ["codex exec fix", "codex", false],
  ["npx -y @google/gemini-cli@latest", "gemini", true],
  ["env A=1 opencode", "opencode", true],
  ["python3 -m aider --message hi", "aider", false],
  ["vim claude", undefined, undefined],
  ["claude-monitor", undefined, undefined],
])("`%s` is %s", (line, name, isInteractive) => {
  const command = line.split(" ");
  const harness = recogniseHarness(command);
  expect([harness?.name, harness?.isInteractive(argumentsOf(command))]).toEqual([name, isInteractive]);
});

const QUIET = { screen: "done", quietMs: 60_000, cpuPercent: 0, busyMs: 0, silenceLimitMs: 300_000 };

describe.each(["claude", "codex", "gemini", "opencode"])("a captured screen of %s", (name) => {
  test.each([
    ["idle", "idle"],
    ["typing", "idle"],
    ["working", "working"],
    ["permission", "waiting"],
  ])("that is %s reads as %s", (state, activity) => {
    const screen = fs.readFileSync(`${ROOT}/e2e/support/screens/${name}-${state}.txt`, "utf8");
    expect(judgeActivity(harnessNamed(name), { ...QUIET, screen }).activity).toBe(activity);
  });
});

test.each([
  ["quiet and calm", {}, "idle"],
  ["quiet for an hour", { quietMs: 3_600_000 }, "idle"],
  ["printing", { quietMs: 500 }, "working"],
  ["computing", { cpuPercent: 80, busyMs: 5000 }, "working"],
  ["asking", { screen: "Overwrite? [y/N] ", quietMs: 3_600_000 }, "waiting"],
  ["past a question", { screen: "Overwrite? [y/N] y\ndone" }, "idle"],
  ["spinning in silence", { cpuPercent: 99, busyMs: 400_000, quietMs: 400_000 }, "unresponsive"],
])("a generic program that is %s", (_, signs, activity) => {
  expect(judgeActivity(harnessNamed("generic"), { ...QUIET, ...signs }).activity).toBe(activity);
});
