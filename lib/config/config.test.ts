import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Sandbox } from "@/e2e/support/sandbox";
import { loadConfig } from "./config";
import { resolveHome } from "./home";

const box = new Sandbox();
afterAll(() => box.close());

function load(text: string | Buffer) {
  const home = resolveHome({ CURFEW_HOME: box.root });
  fs.writeFileSync(home.config, text);
  return loadConfig(home);
}

test.each([
  ["nothing", "", 10_000],
  ["only comments", "# limits:\n", 10_000],
  ["a section that is commented out", "limits:\n  # grace: 1s\n", 10_000],
  ["a unit with a space", "limits:\n  grace: 2 min\n", 120_000],
  ["lone CRs after a comment", "# mine\rlimits:\r  grace: 3s\r", 3000],
  ["no-break spaces from a web page", "limits:\n\u00a0\u00a0grace:\u00a030\u00a0min\n", 1_800_000],
  ["UTF-16", Buffer.from("\ufefflimits:\r\n  grace: 30m\r\n", "utf16le"), 1_800_000],
  ["CRLF and a byte-order mark", "\ufefflimits:\r\n  grace: 3s # short\r\n", 3000],
])("reads %s", (_, text, grace) => {
  expect(load(text).limits.grace).toBe(grace);
});

test.each([
  ["limits:\n  silence: 1m\n  graze: 1s\n", /line 3: limits.graze/],
  ["\nlimits:\n  grace: 10\n", /line 3: limits.grace: must be a length of time with a unit/],
  [Buffer.from("# caf\xe9", "latin1"), /cannot be read.*utf-8/],
  ["url: nonsense\n", /line 1: url: must be a web address/],
  ["limits:\n\tgrace: 1s\n", /line 2/],
])("names the mistake in %j", (text, message) => {
  expect(() => load(text)).toThrow(message);
});
