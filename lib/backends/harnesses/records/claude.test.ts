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
