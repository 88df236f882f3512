import fs from "node:fs";
import { expect, test } from "vitest";
import { aider } from "../aider";
import { claude } from "../claude";
import { codex } from "../codex";
import { gemini } from "../gemini";
import { generic } from "../generic";
import { opencode } from "../opencode";
import { readQuestion } from "./read";

const screenOf = (name) => fs.readFileSync(`e2e/support/screens/${name}.txt`, "utf8");
const read = (name) => readQuestion({ claude, codex, gemini, opencode }[name.split("-")[0]], screenOf(name));
const labelsOf = ({ choices }) => choices.map(({ label }) => label);

test.each([
  ["claude-permission", "Run `touch ran.txt`?", true, ["Yes", /^Yes, and always/, /auto mode/, "No"], false],
  [
    "codex-permission",
    "Run `touch ran.txt`?",
    true,
    ["Yes, proceed", /ask again/, /^No, .*differently$/],
    false,
  ],
  [
    "gemini-permission",
    "Run `touch ran.txt`?",
    true,
    ["Allow once", /session/, "No, suggest changes"],
    false,
  ],
  ["claude-edit", "Do you want to create notes.txt?", false, ["Yes", /for this session$/, "No"], false],
  ["codex-edit", "Make this edit? Added notes.txt (+2 -0)", false, [/^Yes/, /^Yes/, /^No/], false],
  ["claude-choice", "Which database?", true, ["Postgres", "SQLite"], true],
  ["codex-choice", "Which database?", true, ["Postgres", "SQLite", "None of the above"], true],
  ["claude-several", "Which checks?", true, ["Lint", "Types", "Tests", "Next"], false],
  ["claude-submit", /Checks: +Lint, Tests/, false, ["Submit answers", "Cancel"], false],
  ["claude-trust", "Trust this folder?", false, ["No, exit", "Yes, I trust this folder"], false],
  ["codex-trust", "Trust this folder?", false, ["Trust and continue", /^Back/], false],
])("%s is read as its question and its choices", (name, summary, isSummaryWhole, labels, takesText) => {
  const like = (wanted) => (typeof wanted === "string" ? wanted : expect.stringMatching(wanted));
  const asked = read(name);
  expect(asked).toMatchObject({ summary: like(summary), isSummaryWhole });
  expect([labelsOf(asked), asked.beforeText !== null]).toEqual([labels.map(like), takesText]);
  expect(asked.text).not.toMatch(/MOCK|ASK:|RUN:|EDIT:|──|╌/);
});

test("an edit shows its lines, whose numbers are not taken for choices", () => {
  for (const name of ["claude-edit", "codex-edit"])
    expect(read(name).text).toMatch(/1\. first\n.*2\. second/);
});

test("a moved highlight is the same question, and inside a text field no digit is pressed", () => {
  const [before, after] = [read("claude-choice"), read("claude-choice-typing")];
  expect(after.identity).toBe(before.identity);
  expect([before, after].map(({ choices }) => choices[0].stroke.kind)).toEqual(["key", "move"]);
});

test.each([
  ["claude", (text) => text.replace("\n touch ran.txt\n", "\n rm -rf src\n ────────────\n touch ran.txt\n")],
  [
    "codex",
    (text) => text.replace("$ touch ran.txt", "$ rm -rf src\n  Would you like to run it?\n  $ touch ran.txt"),
  ],
])("a command that imitates %s's dialog hides none of its lines", (cli, change) => {
  const plain = screenOf(`${cli}-permission`).replace(/\p{Cc}\[[\d;]*m/gu, "");
  expect(readQuestion({ claude, codex }[cli], change(plain))).toMatchObject({
    text: expect.stringContaining("rm -rf src"),
    isSummaryWhole: false,
  });
});

test("a dialog that is taller than its terminal says that its top is missing", () => {
  const lower = screenOf("claude-permission").split("Run a test command").at(-1);
  expect(readQuestion(claude, lower)).toMatchObject({
    text: expect.stringMatching(/^…/),
    isSummaryWhole: false,
  });
});

test.each([
  [generic, "built\nPush? [y/N]", ["Yes", "No"]],
  [generic, "Are you sure (yes/no)?", ["Yes", "No"]],
  [generic, "1) staging\n2) production\n#?", ["staging", "production"]],
  [generic, "1. built\n2. tested\nall done\nWhich tag?", []],
  [generic, "Press Enter to go on", ["Continue"]],
  [aider, "Add a.py to the chat? (Y)es/(N)o/(D)on't ask again [Yes]:", ["Yes", "No", "Don't ask again"]],
])("a prompt for a line takes text, and its choices are found: %#", (harness, screen, labels) => {
  const asked = readQuestion(harness, screen);
  expect([asked.summary, labelsOf(asked), asked.beforeText]).toEqual([screen.split("\n").at(-1), labels, []]);
});
