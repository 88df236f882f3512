import fs from "node:fs";
import { expect, test } from "vitest";
import { claude } from "./claude";
import { codex } from "./codex";
import { isEndingKey, isEndingText } from "./ending-input";
import { generic } from "./generic";

const KEYS = ["Enter", "Escape", "Down", "y", "n", "1", "2"];
const ending = (harness, view) => KEYS.filter((key) => isEndingKey(harness, { input: "", ...view }, key));

test.each(["/exit", " /QUIT now", "/e", "/", "/logout", "/bg", "exit", ":wq!", "!kill $PPID"])(
  "%j could end Claude Code",
  (text) => expect(isEndingText(claude, text)).toBe(true),
);

test.each(["/compact", "/export", "/etc/hosts is wrong", "exit early on errors", "why did it /exit?"])(
  "%j would not",
  (text) => expect(isEndingText(claude, text)).toBe(false),
);

test("each program has its own ways out", () => {
  expect([codex, claude].map((harness) => isEndingText(harness, "/archive"))).toEqual([true, false]);
  expect(["quit()", "!important"].map((text) => isEndingText(generic, text))).toEqual([true, false]);
});

test.each(["exit  0", "exit\n0"])("%j is judged as it would be typed, with one space", (text) =>
  expect(isEndingText(generic, text)).toBe(true),
);

test.each([
  ["❯ 1. Yes, I trust this folder\n  2. No, exit", ["Escape", "n", "2"]],
  ["  1. Yes, continue\n› 2. No, quit", ["Enter", "Escape", "n", "2"]],
  ["❯ No, exit\n  Yes, I accept", ["Enter", "Escape", "n"]],
  ["Really quit? (y/n)", ["Enter", "y"]],
  ["❯ 1. Dark\n  2. Light\nEsc to exit", ["Escape"]],
  ["Bash command\n  exit 1\nDo you want to proceed?\n❯ 1. Yes\n  2. No", []],
])("at the question %j the keys %j end it", (screen, keys) => {
  expect(ending(claude, { screen, hasMenu: true })).toEqual(keys);
});

test.each([claude, codex])("every answer to a permission prompt of $name is harmless", (harness) => {
  const screen = fs.readFileSync(`e2e/support/screens/${harness.name}-permission.txt`, "utf8");
  expect(ending(harness, { screen, hasMenu: true })).toEqual([]);
});

test("Enter ends it where the box holds an exit command, or one is suggested", () => {
  const view = (input, screen = "") => ({ input, screen, hasMenu: false });
  expect(ending(claude, view("/exit"))).toEqual(["Enter"]);
  expect(ending(claude, view("/exot", "  /exit   Exit the CLI\n❯ /exot"))).toEqual(["Enter"]);
  expect(ending(generic, view(">>> exit()"))).toEqual(["Enter"]);
  expect(ending(claude, view("/compact", "❯ /compact   Free up context\n❯ /compact"))).toEqual([]);
});
