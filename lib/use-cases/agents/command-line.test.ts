import { expect, test } from "vitest";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { commandFromLine, resolveLaunch } from "./command-line";

test.each([
  ["claude", ["claude"]],
  [
    `  claude --model=opus 'fix the "bug"' a"b c"d ''`,
    ["claude", "--model=opus", 'fix the "bug"', "ab cd", ""],
  ],
  ["npm test && echo $HOME", ["/bin/sh", "-c", "npm test && echo $HOME"]],
  ["DEBUG=1 node app.js", ["/bin/sh", "-c", "DEBUG=1 node app.js"]],
  ["~/bin/agent", ["/bin/sh", "-c", "~/bin/agent"]],
])("%s", async (line, command) => {
  expect(await commandFromLine(line)).toEqual(command);
});

test("an unclosed quote is refused", async () => {
  await expect(commandFromLine("echo 'oops")).rejects.toThrow("not valid shell");
});

async function resolve(line: string, local = true) {
  const env = { HOME: "/home/a b", KEY: "secret" };
  const launch = { command: await commandFromLine(line), directory: "/", env };
  return resolveLaunch(new Harnesses(), launch, { local, terminal: true });
}

test.each([
  ["claude --add-dir ~/src", { command: ["claude", "--add-dir", "/home/a b/src"] }],
  ["~/.local/bin/claude '~' a~", { command: ["/home/a b/.local/bin/claude", "~", "a~"] }],
  ['claude --add-dir "$HOME" $HOME', { command: ["claude", "--add-dir", "/home/a b", "/home/a", "b"] }],
  ["CLAUDE_CONFIG_DIR=~/.c claude", { command: ["claude"], env: { CLAUDE_CONFIG_DIR: "/home/a b/.c" } }],
  ["cd usr && exec claude", { command: ["claude"], directory: "/usr" }],
])("`%s` becomes Claude Code's own command", async (line, launch) => {
  expect(await resolve(line)).toMatchObject({ launch, harness: { name: "claude" } });
});

test.each([
  ['claude "$(cat task.md)"', true, "claude"],
  ["claude --add-dir ~other", true, "claude"],
  ["claude --add-dir ~/src", false, "claude"],
  ["npm ci && claude", true, "claude"],
  ["claude | tee log", true, undefined],
  ["while :; do claude -p go; done", true, undefined],
])("`%s` (local: %s) is left to the shell", async (line, local, name) => {
  const { launch, harness } = await resolve(line, local);
  expect([launch.command, harness?.name]).toEqual([["/bin/sh", "-c", line], name]);
});

test("the value of a variable reaches the CLI, and is not shown", async () => {
  const { launch, shown } = await resolve("codex -c key=$KEY");
  expect([launch.command.at(-1), shown.at(-1)]).toEqual(["key=secret", "key=$KEY"]);
});
