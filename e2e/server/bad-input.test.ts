import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew();
curfew.program("claude", "exec sleep 180");

beforeAll(async () => {
  await startInProcess(curfew);
  await curfew.spawn("taken", SLEEPER);
  await curfew.spawn("ABC-1", SLEEPER);
  await curfew.spawn("ticketed", SLEEPER, { issue: "ABC-1" });
});
afterAll(() => curfew.close());

const run = (line) => ["--", ...line.split(" ")];

test.each([
  ["an unknown agent", ["kill", "nobody", "--yes"], 1, "NOT_FOUND", '"nobody"'],
  ["a prefix of a name", ["kill", "take", "--yes"], 1, "NOT_FOUND", '"take"'],
  ["one unknown target among good ones", ["kill", "taken", "nobody", "--yes"], 1, "NOT_FOUND", '"nobody"'],
  ["an empty target", ["kill", "", "--yes"], 1, "INVALID_ARGUMENT", "empty"],
  ["a target with two meanings", ["kill", "ABC-1", "--yes"], 1, "INVALID_ARGUMENT", "more than one meaning"],
  ["no target outside an agent", ["kill", "--yes"], 2, "INVALID_ARGUMENT", "No target"],
  ["--service with no target", ["kill", "--service", "--yes"], 2, "INVALID_ARGUMENT", "--service"],
  ["no --yes and no terminal", ["kill", "taken"], 2, "INVALID_ARGUMENT", "--yes"],
  [
    "a purge of one workspace",
    ["log", "purge", "--before", "1d", "-w", "x", "--yes"],
    2,
    "INVALID_ARGUMENT",
    "workspace",
  ],
  ["a dry run of a missing session", ["adopt", "nosuch", "--dry-run"], 1, "NOT_FOUND", "nosuch"],
  ["an unknown flag", ["kill", "taken", "--yes", "--dryrun"], 2, "INVALID_ARGUMENT", "--dryrun"],
  ["a duplicate name", ["spawn", "taken", ...run("sleep 1")], 1, "CONFLICT", '"taken" already exists'],
  [
    "a name of 129 characters",
    ["spawn", "n".repeat(129), ...run("sleep 1")],
    1,
    "INVALID_ARGUMENT",
    "at most 128",
  ],
  [
    "a name with a line break",
    ["spawn", "a\nb", ...run("sleep 1")],
    1,
    "INVALID_ARGUMENT",
    "control characters",
  ],
  [
    "a missing directory",
    ["spawn", "x", "--cwd", "/no/such/place", ...run("sleep 1")],
    1,
    "INVALID_ARGUMENT",
    "/no/such/place",
  ],
  ["a missing command", ["spawn", "x", ...run("no-such-program")], 1, "INVALID_ARGUMENT", "no-such-program"],
  ["no command", ["spawn", "x"], 2, "INVALID_ARGUMENT", "command"],
  [
    "an unknown backend",
    ["spawn", "x", "--backend", "moon", ...run("sleep 1")],
    1,
    "INVALID_ARGUMENT",
    '"moon"',
  ],
  [
    "an unknown harness",
    ["spawn", "x", "--harness", "hal", ...run("sleep 1")],
    1,
    "INVALID_ARGUMENT",
    '"hal"',
  ],
  [
    "an agent CLI without a terminal",
    ["spawn", "x", "--backend", "process", ...run("claude")],
    1,
    "FAILED_PRECONDITION",
    "no terminal",
  ],
  ["an unknown session", ["adopt", "nowhere"], 1, "NOT_FOUND", '"nowhere"'],
  ["an unknown operation", ["operations", "show", "op_0"], 1, "NOT_FOUND", '"op_0"'],
  ["an ambiguous date", ["log", "--since", "01/02/2026"], 1, "INVALID_ARGUMENT", "01/02/2026"],
  ["a second server on the same home", ["serve", "--port", "0"], 1, "CONFLICT", "already running"],
  ["a port that is no port", ["serve", "--port", "http"], 2, "INVALID_ARGUMENT", "whole number"],
])("%s is refused with its cause, and changes nothing", async (_, args, status, code, cause) => {
  const state = async () => [
    (await curfew.api("/log")).events.find(({ type }) => !type.endsWith(".refused")).seq,
    fs.readdirSync(`${curfew.home}/launches`),
    pidsIn(curfew.work),
  ];
  const before = await state();
  expect(await curfew.cli(...args)).toEqual({
    status,
    error: { code, message: expect.stringContaining(cause), hint: expect.stringMatching(/\w/) },
  });
  expect(await state()).toEqual(before);
});

test.each([
  ["no targets", { verb: "kill", targets: [] }],
  ["an unknown verb", { verb: "maim", targets: ["taken"] }],
  ["a misspelt option", { verb: "kill", targets: ["taken"], options: { dry_run: true } }],
  ["an option in the wrong place", { verb: "kill", targets: ["taken"], dryRun: true }],
  ["a NUL in the reason", { verb: "kill", targets: ["taken"], reason: "a\0b" }],
  ["no object", null],
])("REST refuses a request with %s", async (_, body) => {
  expect(await curfew.api("/operations", body)).toMatchObject({
    httpStatus: 400,
    error: { code: "INVALID_ARGUMENT" },
  });
});

test("of two spawns of one name at the same moment, one wins", async () => {
  const cwd = curfew.directory();
  const answers = await Promise.all(
    [1, 2].map(() => curfew.api("/agents", { name: "twin", command: SLEEPER, cwd })),
  );
  expect(answers.map(({ httpStatus }) => httpStatus).sort()).toEqual([200, 409]);
  await expect.poll(() => pidsIn(cwd)).toHaveLength(1);
});

test.each([
  "#(touch pwned)",
  "$(touch pwned)`touch pwned`",
  "x; kill-server ;",
  'it\'s "quoted" \\',
  "../..",
  "..",
  "=a:0.1%2",
  "エージェント ✨ وكيل",
  "👩‍💻".repeat(42),
  "𝒳".repeat(128),
])("the name %s works and runs nothing", async (name) => {
  const cwd = path.join(curfew.directory(), "#(touch pwned) $(touch pwned);");
  fs.mkdirSync(cwd);
  expect((await curfew.cli("spawn", name, "--cwd", cwd, "--", ...SLEEPER)).agent).toMatchObject({
    name,
    phase: "running",
  });
  expect((await curfew.cli("status", name)).agent.name).toBe(name);
  expect(pidsIn(cwd)).toHaveLength(1);
  expect((await curfew.cli("kill", name, "--yes")).status).toBe(0);
  expect(pidsIn(cwd)).toEqual([]);
  expect(
    fs.readdirSync(curfew.root, { recursive: true }).filter((file) => path.basename(file) === "pwned"),
  ).toEqual([]);
  expect(fs.existsSync("/pwned")).toBe(false);
});

test("a port in use is named", async () => {
  const { port } = new URL(curfew.url);
  const { status, stderr } = await curfew.run(["serve", "--port", port], {
    env: { CURFEW_HOME: `${curfew.root}/second` },
  });
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining(`Port ${port} on 127.0.0.1 is already in use`),
  ]);
});

test("a command with no server to talk to says how to start one", async () => {
  const { status, stderr } = await curfew.run(["ls"], { env: { CURFEW_HOME: `${curfew.root}/unused` } });
  expect([status, stderr]).toEqual([1, expect.stringContaining("curfew serve")]);
});

describe("without tmux", () => {
  const bare = new Curfew();
  beforeAll(() => {
    const bin = path.join(bare.root, "path");
    fs.mkdirSync(bin);
    for (const name of ["git", "sleep", "rm", "mkfifo", "env", "dd", "wc", "mv"]) {
      const found = process.env.PATH.split(":")
        .map((folder) => path.join(folder, name))
        .find(fs.existsSync);
      fs.symlinkSync(found, path.join(bin, name));
    }
    bare.env.PATH = bin;
    return curfew.stop().then(() => startInProcess(bare));
  });
  afterAll(() => bare.close());

  test("agents run on the process backend, and asking for tmux names the cause", async () => {
    expect((await bare.cli("spawn", "x", "--backend", "tmux", "--", ...SLEEPER)).error.message).toMatch(
      /tmux is not installed/,
    );
    const agent = await bare.spawn("plain", SLEEPER);
    expect(agent.backend).toBe("process");
    expect((await bare.perform("kill", agent)).status).toBe("succeeded");
    expect((await bare.cli("doctor")).checks).toContainEqual(
      expect.objectContaining({ name: "backend tmux", status: "warning" }),
    );
  });
});
