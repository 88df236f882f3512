import { expect, test } from "vitest";
import { taskAfter } from "@/lib/model/task";
import { claudeRecords } from "./claude";

const parse = (record) => claudeRecords.parse({ timestamp: "2026-01-01T12:00:00Z", ...record }, {});
const user = (content) => ({ type: "user", message: { content } });
const queued = (prompt, more = {}) => ({
  type: "attachment",
  attachment: { type: "queued_command", prompt, ...more },
});
const teammate = (id, text) =>
  user(`<teammate-message teammate_id="${id}" color="blue">\n${text}\n</teammate-message>`);

const TASK = "Fix the login";
const taskAfterRecord = (record) => parse(record).reduce((task, { text }) => taskAfter(task, text), TASK);

test.each([
  ["a teammate's report", teammate("tester", "All green")],
  [
    "a message from another agent",
    queued("<cross-session-message>Done</cross-session-message>", { isMeta: true }),
  ],
  ["an unknown skill", user("Unknown skill: deploy")],
  ["an unknown command", user("Unknown slash command: deploy")],
  ["a built-in command in the middle of a turn", queued("/context")],
  ["the letter of a choice", user("B")],
  ["a bare answer in Chinese", user("好，继续")],
  ["a bare answer in Japanese", user("続けて")],
])("%s leaves the task as it was", (_, record) => expect(taskAfterRecord(record)).toBe(TASK));

test.each([
  ["Write the tests", teammate("team-lead", "Write the tests")],
  ["Round two", { ...user("Round two"), rowSource: "local", promptSource: "sdk" }],
  ["Add a logout too", queued("Add a logout too")],
  ["Unknown skill: deploy is what it says. Why?", user("Unknown skill: deploy is what it says. Why?")],
  ["继续修复登录", user("继续修复登录")],
])("“%s” is a new task", (task, record) => expect(taskAfterRecord(record)).toBe(task));

test("two screenshots with one caption are not the same result", () => {
  const content = [{ type: "text", text: "Took a screenshot" }, { type: "image" }];
  const [first, second] = parse(
    user(["a", "b"].map((id) => ({ type: "tool_result", tool_use_id: id, content }))),
  );
  expect(first.text).toContain("Took a screenshot");
  expect(first.text).not.toBe(second.text);
});

const response = (id, output, more = {}) => ({
  type: "assistant",
  timestamp: "2026-01-01T12:00:00Z",
  sessionId: "s",
  session_id: "s",
  message: { id, model: "opus", content: [], usage: { output_tokens: output } },
  ...more,
});
const totals = (byModel) => ({
  type: "cost-state",
  sessionId: "s",
  modelUsage: Object.fromEntries(
    Object.entries(byModel).map(([model, outputTokens]) => [model, { outputTokens }]),
  ),
});
function memoryAfter(records, memory = {}) {
  for (const record of records) claudeRecords.parse(record, memory);
  return memory;
}
const outputsOf = ({ usages }) => usages.map(({ model, tokens }) => [model, tokens.output]);

test("what only its own totals show is added once, also after a resume", () => {
  const subagents = [memoryAfter([response("b", 7)])];
  const first = claudeRecords.unrecorded(
    memoryAfter([response("a", 1), response("a", 10), totals({ "opus[1m]": 20, haiku: 4 })]),
    subagents,
  );
  expect(outputsOf(first)).toEqual([
    ["opus", 3],
    ["haiku", 4],
  ]);
  expect(claudeRecords.unrecorded(first.memory, subagents)).toBeNull();
  const resumed = memoryAfter(
    [response("c", 5), totals({ opus: 27, haiku: 4 }), response("d", 50)],
    first.memory,
  );
  const second = claudeRecords.unrecorded(resumed, subagents);
  expect(outputsOf(second)).toEqual([["opus", 2]]);
  expect(second.usages[0].id).not.toBe(first.usages[0].id);
});

test("a large rest is split, so that it is not priced as a long context", () => {
  const rest = claudeRecords.unrecorded(memoryAfter([response("a", 1), totals({ opus: 200_002 })]), []);
  expect(outputsOf(rest)).toEqual([
    ["opus", 100_000],
    ["opus", 100_001],
  ]);
});

test.each([
  ["a fork's totals", [response("a", 1, { session_id: "other" }), response("b", 1), totals({ opus: 90 })]],
  [
    "a fork's after a summary",
    [{ type: "system", subtype: "compact_boundary" }, response("b", 1), totals({ opus: 90 })],
  ],
  ["totals under another name for the model", [response("a", 90), totals({ "gateway/large": 90 })]],
  ["totals that lack a run which was killed", [response("a", 90), response("b", 5), totals({ opus: 6 })]],
])("%s add nothing", (_, records) =>
  expect(claudeRecords.unrecorded(memoryAfter(records), []).usages).toEqual([]),
);
