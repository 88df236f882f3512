import { expect, test } from "vitest";
import { taskAfter } from "@/lib/model/task";
import { codexRecords } from "./codex";

function parse(...payloads) {
  const memory = {};
  return payloads.flatMap((payload) =>
    codexRecords.parse({ type: "response_item", timestamp: "2026-01-01T12:00:00Z", payload }, memory),
  );
}

const script = (input) => ({ type: "custom_tool_call", name: "exec", call_id: "a", input });
const wait = (id) => ({ type: "function_call", name: "wait", call_id: id, arguments: '{"cell_id":"3"}' });
const answer = (output, id = "a") => ({ type: "function_call_output", call_id: id, output });
const printed = (text, id = "a") =>
  answer([{ text: "Script completed\nWall time 0.1 seconds\nOutput:\n" }, { text }], id);

test.each(["execution error: Io(NotFound)", "failed in sandbox: cannot lock"])("“%s” is a failure", (text) =>
  expect(parse(answer(text))).toMatchObject([{ isError: true }]),
);

test("a script that runs one command is known by that command", () => {
  const [first, second] = parse(
    script(
      'const r = await tools.exec_command({"cmd":"cat \\"a b\\"","yield_time_ms":1000}); text(r.output);',
    ),
    script('text(await tools.exec_command({ cmd: "cat \\"a b\\"", justification: "May I?" }))'),
  );
  expect(first).toMatchObject({ summary: 'cat "a b"', effect: "read", fingerprint: second.fingerprint });
});

test.each([
  ['await tools.write_stdin({ session_id: 7, chars: "" })', "wait"],
  ['await tools.write_stdin({"session_id":7})', "wait"],
  ['await tools.write_stdin({"session_id":7,"chars":"y\\n"})', "unknown"],
  ['await tools.exec_command({ cmd: "ls" }); await tools.exec_command({ cmd: "make" })', "unknown"],
  ['await tools.exec_command({ cmd: "ls " + rest })', "unknown"],
  ['await tools.apply_patch("*** Begin Patch\\n*** Add File: a.js\\n")', "edit"],
])("the effect of `%s` is %s", (input, effect) => expect(parse(script(input))).toMatchObject([{ effect }]));

test("a command's result that a script prints whole gives its output and its exit code", () => {
  const result = { chunk_id: "1a2b3c", wall_time_seconds: 0.4, exit_code: 1, output: "FAIL" };
  expect(parse(printed(JSON.stringify(result)))).toMatchObject([{ text: "FAIL", isError: true }]);
});

test("a long script's result is the one that its last wait gives", () => {
  const running = (id) => answer("Script running with cell ID 3\nWall time 10.0 seconds\nOutput:\n", id);
  expect(
    parse(script("await work()"), running("a"), wait("b"), running("b"), wait("c"), printed("done", "c")),
  ).toMatchObject([
    { kind: "call", callId: "a" },
    { kind: "result", callId: "a", text: expect.stringContaining("done") },
  ]);
});

test("two images are not the same result", () => {
  const [first, second] = parse(...["a", "b"].map((id) => answer([{ type: "input_image" }], id)));
  expect(first.text).not.toBe(second.text);
});

test("approving a plan leaves the task as it was", () => {
  const [{ text }] = parse({ type: "message", role: "user", content: [{ text: "Implement the plan." }] });
  expect(taskAfter("Fix the login", text)).toBe("Fix the login");
});

test.each([
  ["a call", (text) => ({ type: "function_call", name: "exec_command", arguments: text })],
  ["a script", (text) => script(`await tools.exec_command(${text})`)],
])("one command in two directories is two calls, in %s", (_, call) => {
  const calls = parse(
    ...["api", "web", "api"].map((workdir) => call(JSON.stringify({ cmd: "git status", workdir }))),
  );
  const [api, web, again] = calls.map(({ fingerprint }) => fingerprint);
  expect(api).not.toBe(web);
  expect(api).toBe(again);
});
