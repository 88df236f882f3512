import { expect, test } from "vitest";
import type { Entry } from "@/lib/backends/harnesses/records/entries";
import { endsWithAnswerTo } from "./last-turns";

const message = { text: "Reply with one word.", createdAt: new Date(1000) };
const prompt: Entry = { kind: "prompt", at: 1100, text: message.text };
const reply: Entry = { kind: "reply", at: 1200, text: "Done." };
const end: Entry = { kind: "turn-end", at: 1200 };
const error: Entry = { kind: "error", at: 1200, cause: "other", text: "500", until: null, attempts: 1 };

test("a message is answered once its turn has a reply and an end", () => {
  expect(endsWithAnswerTo([prompt, reply, end, end, { kind: "plan", at: 1300, windows: [] }], message)).toBe(
    true,
  );
});

test.each<[string, Entry[]]>([
  ["a turn that has not begun", [reply, end, prompt]],
  ["a turn that goes on after a reply", [prompt, reply]],
  ["the late end of the turn before", [reply, prompt, end]],
  ["a turn that failed", [prompt, reply, error, end]],
  ["the answer to the same words, sent earlier", [{ ...prompt, at: 900 }, reply, end]],
  ["the answer to somebody else", [{ ...prompt, text: "Go on." }, reply, end]],
])("%s is no answer", (_, entries) => {
  expect(endsWithAnswerTo(entries, message)).toBe(false);
});
