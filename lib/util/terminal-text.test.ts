import { expect, test } from "vitest";
import { escapeControls, lastLines, oneLine, settleOutput } from "./terminal-text";

test.each([
  ["keeps colour", "\x1b[31mred\x1b[0m", "\x1b[31mred\x1b[0m"],
  [
    "drops titles, links and cursor moves",
    "\x1b]0;title\x07a\x1b]8;;http://x\x1b\\b\x1b[2K\x1b[?25lc\x1b(B",
    "abc",
  ],
  ["settles a progress bar", "10%\r50%\r100%\r\ndone\r\n", "100%\ndone"],
  ["drops NUL, which the database cannot hold", "a\0b", "ab"],
])("settling output %s", (_, raw, settled) => {
  expect(settleOutput(raw)).toBe(settled);
});

test("the last line is the last one that says something", () => {
  expect(lastLines("one\n\x1b[1m│ two │\x1b[0m\n╰─────╯\n\n", 1)).toEqual(["two"]);
});

test("text cannot forge a line or steer a terminal", () => {
  expect(oneLine("a\nb\x1b[2Jc")).toBe("a b [2Jc");
});

test("escaping shows what would steer a terminal, and leaves JSON its value", () => {
  const text = "a\x1b[2J\x9b\x07\rb\u202e\t名\r\n";
  expect(escapeControls(text)).toBe("a\\u001b[2J\\u009b\\u0007\\u000db\\u202e\t名\r\n");
  expect(JSON.parse(escapeControls(JSON.stringify(text)))).toBe(text);
});
