import { expect, test } from "vitest";
import { commandFromLine } from "./command-line";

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
