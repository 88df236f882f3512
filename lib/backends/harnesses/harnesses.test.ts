import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { ROOT } from "@/e2e/support/sandbox";
import { judgeActivity } from "./activity";
import { settingsOnly } from "./arguments";
import { cliArgumentsOf } from "./cli-command";
import { Harnesses } from "./registry";
import { headlineOf, isStarting, readScreen } from "./screen";

const harnesses = new Harnesses();
const screenOf = (name) => fs.readFileSync(`${ROOT}/e2e/support/screens/${name}.txt`, "utf8");

test.each([
  ["claude --model opus", "claude", true],
  ["/usr/local/bin/claude -p hello", "claude", false],
  ["node /usr/lib/node_modules/@openai/codex/bin/codex.js", "codex", true],
  ["codex exec fix", "codex", false],
  ["codex --profile review fix", "codex", true],
  ["npx -y @google/gemini-cli@latest", "gemini", true],
  ["env A=1 opencode", "opencode", true],
  ["python3 -m aider --message hi", "aider", false],
  ["/home/me/.local/share/claude/versions/2.1.358 --resume old", "claude", true],
  ["/home/me/.local/share/claude/versions/2.1.358 -p hello", "claude", false],
  ["timeout 600 claude", "claude", true],
  ["nice -n 5 codex exec fix", "codex", false],
  ["/opt/other/versions/2.1.358", undefined, undefined],
  ["/src/claude/versions/list.sh", undefined, undefined],
  ["timeout 600 bash review.sh claude", undefined, undefined],
  ["pnpm add -g @openai/codex", undefined, undefined],
  ["claude attach 7c5dcf5d", undefined, undefined],
  ["claude agents", undefined, undefined],
  ["claude --model opus --bg fix", undefined, undefined],
  ["claude --name attach", "claude", true],
  ["vim claude", undefined, undefined],
  ["claude-monitor", undefined, undefined],
])("`%s` is %s", (line, name, isInteractive) => {
  const command = line.split(" ");
  const harness = harnesses.recognise(command);
  expect([harness?.name, harness?.isInteractive(cliArgumentsOf(harness, command))]).toEqual([
    name,
    isInteractive,
  ]);
});

const QUIET = {
  claim: null,
  isInteractive: false,
  askedMs: 0,
  screen: "done",
  quietMs: 60_000,
  cpuPercent: 0,
  busyMs: 0,
  silenceLimitMs: 300_000,
};

describe.each(["claude", "codex", "gemini", "opencode"])("a captured screen of %s", (name) => {
  test.each([
    ["idle", "idle"],
    ["typing", "idle"],
    ["working", "working"],
    ["permission", "waiting"],
  ])("that is %s reads as %s", (state, activity) => {
    const screen = screenOf(`${name}-${state}`);
    expect(judgeActivity(harnesses.named(name), { ...QUIET, isInteractive: true, screen }).activity).toBe(
      activity,
    );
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
  expect(judgeActivity(harnesses.named("generic"), { ...QUIET, ...signs }).activity).toBe(activity);
});

describe.each(["claude", "codex", "gemini", "opencode"])("%s", (name) => {
  const harness = harnesses.named(name);

  test("its input box is read: empty, holding a draft, or replaced by a menu", () => {
    const inputs = ["idle", "working", "typing", "permission"].map(
      (state) => readScreen(harness, screenOf(`${name}-${state}`)).input?.text,
    );
    expect(inputs).toEqual(["", "", "please refactor the parser and", undefined]);
  });

  test("the fleet shows what it last said, not its footer", () => {
    expect(headlineOf(harness, screenOf(`${name}-idle`))).toContain("MOCK-hello");
  });

  test.each([
    "Grant access to the network?\n  > Once\n    Never",
    "Trust this folder\n ▶ 1. Go ahead\n   2. Leave",
    "Please authenticate in your browser",
  ])("the unfamiliar prompt %j is never idle, even when the CLI says so", (screen) => {
    const claim = { activity: "idle", evidence: "its own word" };
    expect(["waiting", "unknown"]).toContain(
      judgeActivity(harness, { ...QUIET, claim, isInteractive: true, screen }).activity,
    );
  });
});

test("the box that Codex draws while it starts is told from its real one", () => {
  const rule = "─".repeat(20);
  const screens = [
    `${rule}\n› Ask Codex to do anything\n${rule}\n  ? for shortcuts\n`,
    screenOf("codex-idle"),
  ];
  expect(screens.map((screen) => isStarting(harnesses.named("codex"), screen))).toEqual([true, false]);
});

test("a dim suggestion in the input box is no draft", () => {
  const rule = "─".repeat(20);
  const screen = `${rule}\n❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m\n${rule}`;
  expect(readScreen(harnesses.named("claude"), screen).input.text).toBe("");
});

test.each([
  ["aider", "Tokens: 2k sent\narchitect>", "idle"],
  ["aider", "Add file to the chat? (Y)es/(N)o [Yes]:", "waiting"],
])("%s showing %j is %s", (name, screen, activity) => {
  expect(judgeActivity(harnesses.named(name), { ...QUIET, isInteractive: true, screen }).activity).toBe(
    activity,
  );
});

test.each([
  ["claude", "--model opus fix-it", "--model opus"],
  [
    "claude",
    "--dangerously-skip-permissions fix-it --resume old --add-dir a b",
    "--dangerously-skip-permissions --add-dir a b",
  ],
  ["claude", "-c --effort=high -- fix-it", "--effort=high"],
  ["codex", "resume --last -c a=b --search fix-it", "-c a=b --search"],
  ["gemini", "-i fix-it -y -m pro", "-y -m pro"],
  ["opencode", "./project --prompt fix-it -s old", "./project"],
])("resuming `%s %s` keeps `%s`", (name, args, kept) => {
  expect(settingsOnly(args.split(" "), harnesses.named(name).syntax).join(" ")).toBe(kept);
});
