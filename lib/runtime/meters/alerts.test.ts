import { expect, test } from "vitest";
import { claudeRecords } from "@/lib/backends/harnesses/records/claude";
import { codexRecords } from "@/lib/backends/harnesses/records/codex";
import { callOf } from "@/lib/backends/harnesses/records/parts";
import { resetTimeIn } from "@/lib/backends/harnesses/records/reset-time";
import { AlertFinder } from "./alerts";

const run = (command, text, isError = false, effect = undefined) => [
  { kind: "call", at: 1, ...callOf("id", "Bash", { command }, effect) },
  { kind: "result", at: 1, callId: "id", text, isError },
];
const fail = (text = "FAIL") => run("npm test", text, true);

function detailAfter(entries) {
  const finder = new AlertFinder();
  for (const entry of entries.flat()) finder.see(entry, null);
  return finder.alerts(2, false)[0]?.detail;
}

function alertsAfter(round, more = [], now = 2) {
  const finder = new AlertFinder();
  for (const entry of [...Array.from({ length: 12 }, (_, n) => round(n)), more].flat(3))
    finder.see(entry, null);
  return finder.alerts(now, false).map(({ kind }) => kind);
}

test.each([
  [
    "one failure, with other times and ids",
    (n) => fail(`FAIL in ${n}.${n}s, pid ${n}00, at 10:00:${10 + n}, request a1b2c3d${n}`),
  ],
  ["one failure, between looks at other files", (n) => [fail(), run(`cat file${n}`, `text ${n}`)]],
  ["one call with one result", () => run("git push", "Everything up-to-date")],
  ["a cycle of three", () => [run("make", "ok"), run("./check", "no"), run("make clean", "")]],
])("%s is a loop", (_, round) => expect(alertsAfter(round)).toEqual(["looping"]));

test.each([
  ["a poll whose answer changes", (n) => run("./progress", `rows done: ${1798557900 + n}`)],
  ["a failing poll whose answer changes", (n) => run("gh pr checks", `${n} of 12 passed`, true)],
  ["a test between edits", () => [fail(), run("auth.js", "ok", false, "edit")]],
  ["a test between edits made in the shell", (n) => [fail(), run(`sed -i s/a/${n}/ auth.js`, "")]],
  ["waiting for a job", () => run("job", "still running", false, "wait")],
])("%s is no loop", (_, round) => expect(alertsAfter(round)).toEqual([]));

test.each([
  ["the call succeeds", run("npm test", "PASS"), 2],
  ["the turn ends", [{ kind: "turn-end", at: 1 }], 2],
  ["nothing has happened for an hour", [], 3_600_000],
])("a loop is over when %s", (_, more, now) => expect(alertsAfter(() => fail(), more, now)).toEqual([]));

test.each([
  ["abababababab", "“a” and “b” have given the same results 6 times."],
  ["abababababbbaab", "“a” and “b” have given the same results 7 times."],
  ["abababababbbc", undefined],
  ["ababababbbaab", undefined],
])("a cycle goes on in any order, until something new comes: %s", (commands, detail) =>
  expect(detailAfter([...commands].map((command) => run(command, "same")))).toBe(detail),
);

test("a call with no arguments is named by its tool", () => {
  const write = [
    { kind: "call", at: 1, ...callOf("id", "Write", {}, "edit") },
    { kind: "result", at: 1, callId: "id", text: "file_path is missing", isError: true },
  ];
  expect(detailAfter(Array(5).fill(write))).toBe("“Write” has failed the same way 5 times.");
});

test.each([
  [claudeRecords, "✻ API error · retrying in 25s · attempt 1/10", ["rate-limited"]],
  [
    claudeRecords,
    "✻ 429 This request would exceed your rate limit · retrying in 2s · attempt 3/10",
    ["rate-limited"],
  ],
  [claudeRecords, "✻ API error · retrying in 1s · attempt 1/10", []],
  [claudeRecords, "✻ Connection error · retrying in 4s · attempt 4/10", ["failing"]],
  [
    codexRecords,
    "◦ Server is busy, reconnecting 1/5 (5s • esc to interrupt)\n  └ Exceeded retry limit, last status: 429 Too Many Requests",
    ["rate-limited"],
  ],
  [
    codexRecords,
    "• Reconnecting... 3/5 (1m 25s • esc to interrupt)\n  └ Unexpected status 529: Overloaded",
    ["failing"],
  ],
])("a retry on screen: %#", (records, screen, kinds) => {
  const finder = new AlertFinder();
  finder.seeScreen(records.errorOnScreen(screen, 0), 0);
  expect(finder.alerts(0, false).map(({ kind }) => kind)).toEqual(kinds);
});

test.each([
  ["You've hit your limit · resets 3pm (Europe/Paris)", "2026-01-01T14:00:00Z"],
  ["resets 9:30am (Asia/Kolkata)", "2026-01-02T04:00:00Z"],
  ["resets Jan 6, 4pm (Asia/Shanghai)", "2026-01-06T08:00:00Z"],
  ["resets Jan 6 at 12am (Europe/Paris)", "2026-01-05T23:00:00Z"],
  ["Try again at Jan 3rd, 2026 9:01 PM.", "2026-01-03T21:01:00"],
  ["Try again in 2 hours 5 minutes.", "2026-01-01T14:05:20Z"],
])("%s", (text, end) => expect(resetTimeIn(text, Date.parse("2026-01-01T12:00:20Z"))).toBe(Date.parse(end)));

test("a limit that ends after the clocks have changed ends at the time that they show", () =>
  expect(resetTimeIn("resets Mar 31, 12am (Europe/Paris)", Date.parse("2026-03-26T12:00:00Z"))).toBe(
    Date.parse("2026-03-30T22:00:00Z"),
  ));
