import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { holdsStill, isAlive, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, FAMILY, SLEEPER, sh } from "../support/programs";
import { untilQuiet } from "../support/promises";

let curfew: Curfew;
beforeEach(() => {
  curfew = new Curfew();
});
afterEach(() => curfew.close());

const offline = (...args: string[]) => curfew.cli(...args, "--offline");
const states = async () =>
  Object.fromEntries((await offline("ls")).agents.map(({ name, state }) => [name, state]));
const journal = () => fs.readdirSync(`${curfew.home}/journal`);
const outcomes = async (agent) =>
  (await curfew.events(agent))
    .filter(({ outcome }) => outcome)
    .map(({ verb, outcome }) => `${verb} ${outcome}`);

async function takenIn() {
  await until(() => journal().length === 0);
  await untilQuiet(curfew);
}

test("with the server down, a kill ends a tree and nothing else, and the server finishes it as an override", async () => {
  await startInProcess(curfew);
  const agent = await curfew.spawn("runaway", FAMILY, { cwd: curfew.repository({ dirty: true }) });
  const [child, service] = [
    await curfew.spawn("child", SLEEPER, { parent: agent.id }),
    await curfew.spawn("db", SLEEPER, { parent: agent.id, kind: "service" }),
  ];
  const other = await curfew.spawn("runaway-2", SLEEPER);
  const bystander = curfew.bystander(SLEEPER);
  await curfew.untilPrinted(agent, "ready");
  await curfew.stop();

  expect((await curfew.cli("ls")).error.hint).toContain("--offline");
  expect((await offline("kill", "run", "--force", "--yes")).error.code).toBe("NOT_FOUND");
  expect((await offline("kill", "runaway", "--yes")).status).toBe(2);
  expect((await offline("kill", "runaway", "--force")).status).toBe(2);
  expect((await offline("kill", "runaway", "--force", "--dry-run")).agents).toHaveLength(2);
  const killed = await offline("kill", "runaway", "--force", "--yes", "--reason", "burning money");
  expect(killed).toMatchObject({
    status: 0,
    results: [{ status: "succeeded" }, { status: "succeeded" }],
    spared: [{ name: "db" }],
  });
  expect([agent, child, service, other].map(({ directory }) => pidsIn(directory).length)).toEqual([
    0, 0, 1, 1,
  ]);
  expect([isAlive(bystander), await states()]).toEqual([
    true,
    { runaway: "terminated", child: "terminated", db: "running", "runaway-2": "running" },
  ]);

  const [file] = journal().map((name) => `${curfew.home}/journal/${name}`);
  const entry = fs.readFileSync(file);
  await startInProcess(curfew);
  await takenIn();
  const [operation] = (await curfew.api(`/operations?agentId=${agent.id}`)).operations;
  expect(operation).toMatchObject({
    status: "succeeded",
    reason: "burning money",
    approval: { kind: "override" },
  });
  expect([
    operation.receipt.processes.length,
    curfew.git(agent.directory, "show", `${operation.receipt.rescueRef}:new.txt`),
  ]).toEqual([killed.results[0].processes.length, "new"]);
  expect(await curfew.phases([agent, child, service])).toEqual(["terminated", "terminated", "running"]);

  // As after a crash between the commit and the removal of the file.
  fs.writeFileSync(file, entry);
  fs.writeFileSync(`${curfew.home}/journal/torn.jsonl`, "{");
  await until(() => journal().join() === "torn.jsonl.damaged");
  expect(await outcomes(agent)).toEqual(["force-kill succeeded"]);
});

test("pause-all and unpause-all work in any order, leave a person's own pause, and the last one holds", async () => {
  await startInProcess(curfew);
  const [counter, held] = [await curfew.spawn("counter", COUNTER), await curfew.spawn("held", COUNTER)];
  await curfew.perform("pause", held);
  await curfew.stop();

  expect((await offline("unpause-all")).error.message).toContain("not paused");
  expect((await offline("pause-all")).results).toMatchObject([{ agentName: "counter", by: "freeze" }]);
  expect(await holdsStill(counter.directory)).toBe(true);
  await offline("unpause-all");
  await untilCounting(counter.directory);
  expect(await states()).toEqual({ counter: "running", held: "frozen" });
  await offline("pause-all");

  await startInProcess(curfew);
  await takenIn();
  expect([await holdsStill(counter.directory), await curfew.phases([counter, held])]).toEqual([
    true,
    ["paused", "paused"],
  ]);
  expect(await outcomes(counter)).toEqual(["pause succeeded", "unpause succeeded", "pause succeeded"]);
  await expect(curfew.spawn("new", SLEEPER)).rejects.toThrow("(offline)");

  await curfew.stop();
  await offline("unpause-all");
  await untilCounting(counter.directory);
  await startInProcess(curfew);
  await takenIn();
  expect([(await curfew.api("/fleet")).gate, await curfew.phases([counter, held])]).toEqual([
    null,
    ["running", "paused"],
  ]);
  expect((await curfew.events(counter)).map(({ type }) => type)).not.toContain("agent.thawed");
});

test("an adopted agent that cannot be frozen is stopped, and comes back in its pane", async () => {
  curfew.env.CURFEW_CONTAINMENT = "portable";
  await startInProcess(curfew);
  curfew.program("worker", "echo started; sleep 180");
  const directory = await curfew.shellSession("mine", "worker");
  const [shell] = pidsIn(directory);
  const agent = await curfew.adopt("mine");
  await curfew.stop();

  expect((await offline("pause-all")).results).toMatchObject([{ by: "stop", status: "succeeded" }]);
  expect(pidsIn(directory)).toEqual([shell]);
  await offline("unpause-all");
  await startInProcess(curfew);
  await expect
    .poll(() => outcomes(agent), { timeout: 60_000 })
    .toEqual(["pause succeeded", "unpause succeeded"]);
  expect(curfew.tmux("capture-pane", "-p", "-S", "-", "-t", "=mine:").match(/^started/gm)).toHaveLength(2);
});

test("an agent may not use it, however it hides, and the attempt is on record", async () => {
  await startInProcess(curfew);
  const victim = await curfew.spawn("victim", SLEEPER);
  const attempt = (prefix: string) =>
    `while [ ! -e "$PWD.go" ]; do sleep 0.1; done; ${prefix} ${process.execPath} ${BIN} kill victim --force --yes --offline >"$PWD.said" 2>&1; sleep 180`;
  const spawned = await curfew.spawn(
    "spawned",
    sh(attempt(`setsid -f env -i CURFEW_HOME=${curfew.home} PATH=$PATH`)),
  );
  const adopted = await curfew.session("adopted", sh(attempt("")));
  await curfew.adopt("adopted");
  await curfew.stop();
  for (const directory of [spawned.directory, adopted]) {
    fs.writeFileSync(`${directory}.go`, "");
    await expect
      .poll(() => fs.readFileSync(`${directory}.said`, "utf8"))
      .toContain("An agent may not use --offline");
  }
  expect(pidsIn(victim.directory)).toHaveLength(1);
  await startInProcess(curfew);
  expect((await curfew.api("/log?type=call.refused")).events.map(({ actor }) => actor.name).sort()).toEqual([
    "adopted",
    "spawned",
  ]);
});

test("under a hung server the brake works, and a call that was reported as failed does not run afterwards", async () => {
  await curfew.start();
  const [kept, doomed] = [await curfew.spawn("kept", SLEEPER), await curfew.spawn("doomed", SLEEPER)];
  signal(curfew.server.pid, "SIGSTOP");
  try {
    const [late, killed] = await Promise.all([
      curfew.cli("kill", "kept", "--force", "--yes", "--reason", "late"),
      offline("kill", "doomed", "--force", "--yes"),
    ]);
    expect(late.error).toMatchObject({
      code: "UNAVAILABLE",
      message: expect.stringContaining("will not run"),
      hint: expect.stringContaining("--offline"),
    });
    expect([killed.status, pidsIn(doomed.directory)]).toEqual([0, []]);
  } finally {
    signal(curfew.server.pid, "SIGCONT");
  }
  await takenIn();
  expect(await outcomes(doomed)).toEqual(["force-kill succeeded"]);

  // And one that the server had read, but gets to too late.
  const order = { verb: "force-kill", targets: ["kept"], reason: "late" };
  expect(
    (await curfew.api("/operations", order, curfew.token, { "x-curfew-patience": "0.001" })).error.message,
  ).toContain("dropped");
  expect([
    (await curfew.api(`/operations?agentId=${kept.id}`)).operations,
    pidsIn(kept.directory).length,
  ]).toEqual([[], 1]);
  expect(curfew.output).not.toContain("a request failed");
});

test.each([
  [
    "a cut key",
    (home) => fs.truncateSync(`${home}/checkpoint-key`, 40),
    /checkpoint-key.* is damaged.*move it/s,
  ],
  [
    "a database without its control file",
    (home) => fs.rmSync(`${home}/database/global/pg_control`),
    /home\/database.*curfew restore/s,
  ],
  [
    "a database without its version",
    (home) => fs.rmSync(`${home}/database/PG_VERSION`),
    /home\/database.*curfew restore/s,
  ],
])("%s is named with its remedy, by serve and by doctor", async (_, damage, named) => {
  await startInProcess(curfew);
  await curfew.stop();
  damage(curfew.home);
  expect(await curfew.run(["serve", "--port", "0"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(named),
  });
  expect(await curfew.run(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringMatching(named) });
});
