import { afterAll, beforeAll, expect, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { pidsIn, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER } from "../support/programs";

const curfew = new Curfew({ template: false });
curfew.program("claude", "sleep 180");
beforeAll(() => curfew.start());
afterAll(() => curfew.close());

/** Runs a command on a real terminal, on a socket that is shut again afterwards. */
async function onTerminal(args: string[], use: (terminal) => Promise<void>) {
  const tmux = (...command) => curfew.tmux("-S", `${curfew.root}/terminal`, ...command);
  tmux(
    "new-session",
    "-d",
    "-x",
    "160",
    "sh",
    "-c",
    '"$@"; echo "status $?"; sleep 60',
    "sh",
    process.execPath,
    BIN,
    ...args,
  );
  const shows = (text) => expect.poll(() => tmux("capture-pane", "-p")).toContain(text);
  await use({ shows, type: (...keys) => tmux("send-keys", ...keys) }).finally(() => tmux("kill-server"));
}

test("a first start says what it is doing, and prints a sign-in link", () => {
  expect(curfew.output).toMatch(
    /Creating the database[\s\S]+Curfew is running at http:\/\/127\.0\.0\.1:\d+[\s\S]+\/sign-in\/link\?token=/,
  );
});

test("ls prints the contract's fields, and REST pages with a cursor", async () => {
  await curfew.spawn("first", SLEEPER);
  await curfew.spawn("second", SLEEPER);
  const { agents, next } = await curfew.cli("ls");
  expect(next).toBeNull();
  expect(agents[0]).toMatchObject({
    ...{
      id: expect.any(String),
      name: "first",
      workspace: "default",
      kind: "developer",
      backend: "tmux",
      phase: "running",
    },
    ...{
      activity: expect.any(String),
      frozen: false,
      gate: null,
      parentId: null,
      issue: null,
      runId: expect.any(String),
      operationId: null,
      exit: null,
    },
  });
  const page = await curfew.api("/agents?limit=1");
  expect(await curfew.api(`/agents?limit=1&cursor=${page.next}`)).toMatchObject({
    agents: [{ name: "second" }],
    next: null,
  });
  expect((await curfew.run(["ls"])).stdout).toMatch(/^NAME +STATUS.*\nfirst /);
});

test("adopt lists what it could take, and --all takes only recognised harnesses", async () => {
  await curfew.session("editor", SLEEPER);
  await curfew.session("helper", ["claude", "--verbose"]);
  await expect
    .poll(async () => (await curfew.cli("adopt")).sessions.map(({ name, harness }) => `${name} ${harness}`))
    .toEqual(["editor generic", "helper claude"]);
  expect((await curfew.cli("adopt", "--all")).agents).toMatchObject([
    { name: "helper", harness: "claude", adopted: true },
  ]);
  expect((await curfew.cli("adopt", "helper")).error.code).toBe("NOT_FOUND");
});

test("the pane that Curfew runs in is never offered", async () => {
  const inner = new Curfew();
  try {
    await inner.session("other", SLEEPER);
    inner.tmux(
      "new-session",
      "-d",
      "-s",
      "curfew-itself",
      "-c",
      inner.root,
      process.execPath,
      BIN,
      "serve",
      "--port",
      "0",
    );
    const { sessions } = await until(async () => {
      const answer = await inner.cli("adopt");
      return answer.status === 0 && answer;
    });
    expect(sessions.map(({ name }) => name)).toEqual(["other"]);
  } finally {
    await inner.close();
  }
});

test("a dry run shows the impact and changes nothing", async () => {
  const agent = await curfew.spawn("rehearsed", COUNTER, { cwd: curfew.repository({ dirty: true }) });
  const { status, stdout } = await curfew.run(["kill", "rehearsed", "--dry-run"]);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/Kill rehearsed: ends \d process[\s\S]+2 uncommitted files/),
  ]);
  expect((await curfew.events(agent)).map(({ type }) => type)).toEqual(["agent.spawned", "agent.started"]);
});

test("on a terminal a kill shows its impact and asks: no changes nothing, yes shows the steps", async () => {
  const agent = await curfew.spawn("asked", COUNTER);
  await onTerminal(["kill", "asked"], async ({ shows, type }) => {
    await shows("Go ahead?");
    type("Enter");
    await shows("status 1");
  });
  await untilCounting(agent.directory);
  await onTerminal(["kill", "asked"], async ({ shows, type }) => {
    await shows("Go ahead?");
    type("y", "Enter");
    await shows("Clean up and verify");
    await shows("status 0");
  });
  expect(pidsIn(agent.directory)).toEqual([]);
});

test.each(["tmux", "process"])(
  "attach shows an agent on %s, and leaving does not end it",
  async (backend) => {
    const agent = await curfew.spawn(`watched-${backend}`, COUNTER, { backend });
    await onTerminal(["attach", agent.name], ({ shows }) => shows("tick"));
    await untilCounting(agent.directory);
  },
);

test("log filters by agent and time, and an export keeps a formula as text", async () => {
  await curfew.spawn("=1+1", SLEEPER);
  await curfew.cli("kill", "=1+1", "--yes", "--reason", "@SUM(A1)\nforged");
  const { events } = await curfew.cli("log", "--agent", "=1+1", "--since", "1h");
  expect(new Set(events.map(({ agentName }) => agentName))).toEqual(new Set(["=1+1"]));
  expect(events[0]).toMatchObject({
    seq: expect.any(Number),
    at: expect.stringMatching(/Z$/),
    type: "operation.succeeded",
    operationId: expect.any(String),
  });
  expect((await curfew.cli("log", "--until", "yesterday")).events).toEqual([]);
  expect((await curfew.run(["log", "--agent", "=1+1"])).stdout).not.toMatch(/^forged/m);
  const { stdout } = await curfew.run(["log", "export", "--format", "csv", "--agent", "=1+1"]);
  expect(stdout).toContain(",'=1+1,");
  expect(stdout).toContain(`"'@SUM(A1)`);
});

test("doctor passes on a healthy server", async () => {
  expect(await curfew.cli("doctor")).toMatchObject({ status: 0, ok: true });
});
