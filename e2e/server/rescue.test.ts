import fs from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";

const curfew = new Curfew();
/** The file's text is a script, which runs before git writes a snapshot's tree. */
const fault = curfew.intercept("git", `case "$*" in *write-tree*) . ${curfew.root}/git-fault;; esac`);
// The first test kills it, and the rest use the one that takes over.
beforeAll(() => curfew.start());
afterEach(() => fs.rmSync(fault, { force: true }));
afterAll(() => curfew.close());

const rescueOf = ({ id }) => curfew.api(`/agents/${id}/rescue`);
const typesOf = async (agent) => (await curfew.events(agent)).map(({ type }) => type);

function untilSettled(agent) {
  return until(async () => {
    const rescue = await rescueOf(agent);
    return rescue.agent.phase === "exited" && !rescue.pending && rescue;
  }, 60_000);
}

/** Returns once its snapshot has begun, which then hangs until the fault is removed. */
async function crashInSlowRepository(name, command = sh("exit 1")) {
  const cwd = curfew.repository({ dirty: true });
  const hang = `for n in $(seq 600); do [ -e ${fault} ] && sleep 0.1; done`;
  fs.writeFileSync(fault, `touch ${cwd}.reached; ${hang}`);
  const agent = await curfew.spawn(name, command, { cwd });
  await until(() => fs.existsSync(`${cwd}.reached`));
  return agent;
}

test("a crashed agent's snapshot is finished after the server is killed, and is logged once", async () => {
  const agent = await crashInSlowRepository("interrupted");
  expect(await rescueOf(agent)).toMatchObject({
    pending: true,
    notes: ["Its rescue snapshot is being taken."],
  });
  await curfew.stop("SIGKILL");
  fs.rmSync(fault);
  await startInProcess(curfew);
  expect((await untilSettled(agent)).diff.patch).toContain("+changed");
  expect((await typesOf(agent)).filter((type) => type.startsWith("rescue."))).toEqual(["rescue.taken"]);
});

test("a wake waits for the crash's snapshot, because the new run may overwrite the work", async () => {
  const script = 'if mkdir "$PWD.ran"; then exit 1; fi; echo overwritten >new.txt; exec sleep 180';
  const agent = await crashInSlowRepository("woken", sh(script));
  const wake = await curfew.request("wake", agent);
  await curfew.untilOperation(wake, ({ steps }) =>
    steps.some(({ detail }) => detail?.includes("being saved")),
  );
  expect(pidsIn(agent.directory)).toEqual([]);
  fs.rmSync(fault);
  expect((await curfew.untilOperation(wake)).status).toBe("succeeded");
  expect((await rescueOf(agent)).diff.patch).toContain("+new");
});

test("a crash's snapshot that keeps failing is on record, and a kill tries again", async () => {
  fs.writeFileSync(fault, "echo 'fatal: the disk is on fire' >&2; exit 128");
  const agent = await curfew.spawn("unlucky", sh("exit 1"), { cwd: curfew.repository({ dirty: true }) });
  expect(await untilSettled(agent)).toMatchObject({ trouble: expect.stringContaining("on fire"), notes: [] });
  expect(await typesOf(agent)).toContain("rescue.failed");
  expect((await curfew.run(["rescue", "unlucky"])).stdout).toContain("on fire");
  fs.rmSync(fault);
  await curfew.perform("force-kill", agent);
  expect(await rescueOf(agent)).toMatchObject({
    trouble: null,
    diff: { patch: expect.stringContaining("+changed") },
  });
});

test("an earlier stop's snapshot does not pass for that of a later one", async () => {
  const cwd = curfew.repository({ dirty: true });
  const agent = await curfew.spawn(
    "twice",
    sh('for n in $(seq 900); do [ -e "$PWD.end" ] || sleep 0.1; done'),
    { cwd },
  );
  await curfew.perform("hibernate", agent);
  await curfew.perform("wake", agent);
  fs.writeFileSync(fault, "exit 128");
  await curfew.perform("hibernate", agent);
  expect((await rescueOf(agent)).notes).toEqual(["The snapshot shown here is from an earlier stop."]);

  fs.rmSync(fault);
  await curfew.perform("wake", agent);
  curfew.commit(cwd);
  fs.writeFileSync(`${cwd}.end`, "");
  expect(await untilSettled(agent)).toMatchObject({
    trouble: null,
    notes: ["Everything was committed when it stopped."],
  });
});

test("a path that was left out is on the receipt and in rescue, which does not say that all was committed", async () => {
  const cwd = curfew.repository();
  fs.writeFileSync(`${cwd}/huge.bin`, "");
  fs.truncateSync(`${cwd}/huge.bin`, 51 * 2 ** 20);
  const { receipt } = await curfew.perform("force-kill", await curfew.spawn("hoarder", SLEEPER, { cwd }));
  const { stdout } = await curfew.run(["rescue", "hoarder"]);
  for (const said of [receipt.warnings[0], stdout]) expect(said).toContain("huge.bin (larger than 50 MB)");
  expect(stdout).not.toContain("was committed");
});

test("a patch cannot steer the terminal that shows it, and is exact in a pipe", async () => {
  const cwd = curfew.repository();
  fs.writeFileSync(`${cwd}/steering.txt`, "\x1b[2Jwiped\n");
  const agent = await curfew.spawn("steerer", SLEEPER, { cwd });
  await curfew.perform("force-kill", agent);
  const args = ["rescue", agent.id, "--patch"];
  await curfew.session("patch-reader", ["sh", "-c", '"$@"; sleep 180', "sh", process.execPath, BIN, ...args]);
  await expect
    .poll(() => curfew.tmux("capture-pane", "-p", "-t", "=patch-reader:"), { timeout: 30_000 })
    .toContain("+\\u001b[2Jwiped");
  expect((await curfew.run(args)).stdout).toContain("+\x1b[2Jwiped");
});

test("a snapshot of 70 MB shows a shortened diff, and its patch is whole", async () => {
  const cwd = curfew.repository({ dirty: true });
  const log = `${"x".repeat(1023)}\n`.repeat(35 * 1024);
  for (const name of ["a.log", "b.log"]) fs.writeFileSync(`${cwd}/${name}`, log);
  const agent = await curfew.spawn("logger", SLEEPER, { cwd });
  await curfew.perform("force-kill", agent);
  expect((await rescueOf(agent)).diff).toEqual({
    patch: expect.stringContaining("+changed"),
    truncated: true,
  });

  fs.writeFileSync(`${cwd}.patch`, (await curfew.run(["rescue", "logger", "--patch"])).stdout);
  curfew.git(cwd, "reset", "--hard");
  curfew.git(cwd, "clean", "-f");
  curfew.git(cwd, "apply", `${cwd}.patch`);
  expect(fs.readFileSync(`${cwd}/b.log`, "utf8") === log).toBe(true);
});

test("the receipt warns against pushing a snapshot with a .env, and nothing shows what is in that", async () => {
  const cwd = curfew.repository({ dirty: true });
  fs.writeFileSync(`${cwd}/.env`, "KEY=hush\n");
  curfew.git(cwd, "add", ".env");
  const agent = await curfew.spawn("secretive", SLEEPER, { cwd });
  const work = await curfew.api(`/agents/${agent.id}/work`);
  const { receipt } = await curfew.perform("force-kill", agent);
  const [shown, patch] = await Promise.all(
    [[], ["--patch"]].map((flags) => curfew.run(["rescue", "secretive", ...flags])),
  );
  for (const said of [receipt.warnings[0], shown.stdout]) expect(said).toMatch(/Do not push.*: \.env\./);
  for (const diff of [work.diff.patch, (await rescueOf(agent)).diff.patch, shown.stdout, patch.stdout])
    expect([diff.includes("+changed"), diff.includes("hush")]).toEqual([true, false]);
  expect(curfew.git(cwd, "show", `${receipt.rescueRef}:.env`)).toBe("KEY=hush");
});
