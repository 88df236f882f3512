import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { Sandbox } from "../support/sandbox";
import { CurfewWithClaude } from "../support/stand-in";

let curfew: CurfewWithClaude;
let outside: Sandbox;

beforeEach(async () => {
  outside = new Sandbox();
  curfew = new CurfewWithClaude();
  curfew.program("codex", 'case "$1" in exec) sleep "$2" ;; *) sleep 170 ;; esac; :');
  await startInProcess(curfew);
  curfew.tmux("new-session", "-d", "-s", "work", "-n", "shell", "-c", curfew.work, "bash", "--norc");
});
afterEach(async () => {
  await curfew.close();
  await outside.close();
});

async function open(window: string | null, line = "codex", directory = curfew.directory()) {
  const name = window ? ["-n", window] : [];
  const pane = curfew.tmux(
    "new-window",
    "-dP",
    "-F#D",
    "-t",
    "work:",
    ...name,
    "-c",
    directory,
    "bash",
    "--norc",
  );
  curfew.tmux("send-keys", "-t", pane, line, "Enter");
  await until(() => pidsIn(directory).length > 1);
  return { pane, directory };
}

const fleet = async () => (await curfew.api("/agents")).agents;
const names = async () => (await fleet()).map(({ name }) => name).sort();
const untilNames = (...wanted: string[]) => expect.poll(names, { timeout: 60_000 }).toEqual(wanted);
const watchAll = () => curfew.cli("adopt", "--auto", "on");
const untilFound = (count: number) =>
  until(
    async () =>
      (await curfew.api("/adoptable")).sessions.filter(({ recognised }) => recognised).length === count,
  );

/** Once this has joined, so has everything that was going to. */
async function openLast(name: string) {
  await open(name);
  await until(async () => (await names()).includes(name), 60_000);
}

test("agent CLIs join under their window's, branch's or directory's name, and nothing else does", async () => {
  const [onBranch, onMain] = [curfew.repository(), curfew.repository()];
  curfew.git(onBranch, "switch", "-c", "fix/invoice");
  const { pane } = await open("auth");
  await open("auth");
  await open(null, "codex", onBranch);
  curfew.bystander(["codex"], onMain);
  await open("editor", "sleep 170");
  await open("signing-in", "codex login");
  await open("teammate", "CLAUDECODE=1 codex");
  await open("elsewhere", "codex", outside.directory());
  await open("liar", `cd ${outside.work} && PWD=${curfew.work} env codex & sleep 170`);
  await untilFound(8);
  expect(await names()).toEqual([]);

  const screen = curfew.tmux("capture-pane", "-p", "-t", pane);
  await watchAll();
  await openLast("last");
  await untilNames("auth", "auth-2", "d2", "fix/invoice", "last");
  expect(curfew.tmux("capture-pane", "-p", "-t", pane)).toBe(screen);
  const { agent, timeline } = await curfew.cli("status", "fix/invoice");
  expect(agent.repository).toEqual({ name: "d1", path: onBranch, branch: "fix/invoice" });
  expect(timeline.at(-1)).toMatchObject({ type: "agent.adopted", actor: { type: "system" } });
  expect((await curfew.run(["ls"])).stdout).toMatch(/fix\/invoice .* d1 +fix\/invoice/);
});

test("a name follows its window until a person sets one, and History follows the agent", async () => {
  await watchAll();
  const { pane } = await open(null);
  await open("billing");
  await untilNames("billing", "d1");
  curfew.tmux("rename-window", "-t", pane, "auth");
  await untilNames("auth", "billing");

  expect((await curfew.cli("set", "auth", "--name", "billing")).error.code).toBe("CONFLICT");
  const { agent } = await curfew.cli("set", "auth", "--name", "login");
  curfew.tmux("rename-window", "-t", pane, "other");
  await openLast("last");
  expect(await names()).toEqual(["billing", "last", "login"]);
  for (const filter of ["agent=login", "agent=auth", "agent=d1", "search=LOGI"]) {
    const { events } = await curfew.api(`/log?${filter}`);
    expect(events.map(({ type }) => type)).toEqual(["agent.renamed", "agent.renamed", "agent.adopted"]);
    expect(events.at(-1)).toMatchObject({ agentId: agent.id, agentName: "d1", currentName: "login" });
  }
});

test("adopting a session by its name keeps that name, and adopting all takes the windows'", async () => {
  await open("auth");
  await open("billing");
  await untilFound(2);
  expect((await curfew.cli("adopt", "work")).agents).toMatchObject([{ name: "work" }]);
  expect((await curfew.cli("adopt", "--all")).agents).toMatchObject([{ name: "billing" }]);
});

test("an agent that is taken off the fleet runs on and stays off, and the next one in its pane joins", async () => {
  await watchAll();
  const { pane, directory } = await open("scratch");
  await untilNames("scratch");
  const pids = pidsIn(directory);
  await curfew.person("lead", "approver");
  const operator = await curfew.person("sam", "operator");
  expect((await operator.cli("dismiss", "scratch")).error.code).toBe("PERMISSION_DENIED");

  expect((await curfew.cli("dismiss", "scratch")).agents).toMatchObject([{ dismissed: true }]);
  await startInProcess(curfew);
  await openLast("last");
  expect(await names()).toEqual(["last"]);
  expect((await curfew.cli("adopt", "--all")).agents).toEqual([]);
  expect((await curfew.cli("kill", "scratch", "--yes")).error.message).toContain("may still run");
  expect(pidsIn(directory)).toEqual(pids);

  curfew.tmux("send-keys", "-t", pane, "C-c");
  await until(() => pidsIn(directory).length === 1);
  curfew.tmux("send-keys", "-t", pane, "codex", "Enter");
  await untilNames("last", "scratch");
});

test("a one-off run joins, and its end is in the log and no row of History", async () => {
  await watchAll();
  const { pane } = await open("once", "codex exec 170", curfew.repository({ dirty: true }));
  await untilNames("once");
  const [agent] = await fleet();
  curfew.tmux("send-keys", "-t", pane, "C-c");
  await untilNames();
  expect((await curfew.events(agent)).map(({ type }) => type)).toEqual(["agent.adopted", "agent.exited"]);
  expect((await curfew.api("/log?outcomesOnly=true")).events).toEqual([]);
  expect((await curfew.api("/agents?endedWithin=120")).agents).toEqual([]);
});

test("the folders in Settings narrow adopt.within and cannot widen it, and config.yaml's switch wins", async () => {
  expect((await curfew.cli("adopt", "--within", outside.work)).error.message).toContain(
    "outside adopt.within",
  );
  expect((await curfew.cli("adopt", "--within", `${curfew.root}/typo`)).error.message).toContain(
    "does not exist",
  );
  await open("unwatched");
  const watched = curfew.directory();
  fs.symlinkSync(watched, `${curfew.root}/link`);
  await curfew.cli("adopt", "--auto", "on", "--within", `${curfew.root}/link`);
  await open("watched", "codex", watched);
  await untilNames("watched");

  const file = `${curfew.home}/config.yaml`;
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("adopt:\n", "adopt:\n  auto: false\n"));
  await startInProcess(curfew);
  expect(await curfew.api("/adoption-settings")).toMatchObject({ auto: false, isAutoFixed: true });
  expect((await watchAll()).error.message).toContain("config.yaml");
});

test.each([
  ["pause-all", "paused"],
  ["stop-all", "terminated"],
])(
  "%s names the agent CLIs that it leaves, includes them if asked, and stays in adopt.within",
  async (command, phase) => {
    const flags = command === "stop-all" ? ["--yes", "--force", "--reason", "test"] : [];
    await curfew.spawn("known", ["sleep", "170"]);
    const { directory } = await open("loose");
    const foreign = await open("foreign", "codex", outside.directory());
    await untilFound(2);
    const pids = pidsIn(foreign.directory);
    const loose = [expect.objectContaining({ name: "loose", directory })];

    expect((await curfew.cli(command, "--dry-run")).unadopted).toEqual(loose);
    const batch = await curfew.cli(command, ...flags);
    expect(batch.unadopted).toEqual(loose);
    const { events } = await curfew.api(`/log?request=${batch.batchId}&type=fleet.spared`);
    expect(events[0].data.unadopted).toEqual(loose);
    expect((await curfew.run([command, ...flags])).stdout).toMatch(/loose \(codex[\s\S]*--include-unadopted/);

    const again = await curfew.cli(command, "--include-unadopted", ...flags);
    expect(again).toMatchObject({ status: 0, unadopted: [] });
    const { agents } = await curfew.api("/agents?all=true");
    expect(agents.map((agent) => [agent.name, agent.phase])).toEqual([
      ["known", phase],
      ["loose", phase],
    ]);
    expect(pidsIn(foreign.directory)).toEqual(pids);
  },
);

test("a first prompt is typed once the agent is ready, and refused where it could not be", async () => {
  const agent = await curfew.spawn("asked", ["claude"], { prompt: "Fix the flaky test" });
  await until(() => fs.existsSync(`${agent.directory}.log`) && curfew.logged(agent, "submitted").length > 0);
  expect(curfew.logged(agent, "submitted")).toEqual(["Fix the flaky test"]);
  await expect(curfew.spawn("a", ["claude"], { prompt: "/exit" })).rejects.toThrow("would end the agent");
  await expect(curfew.spawn("b", ["claude", "-p"], { prompt: "hello" })).rejects.toThrow("takes no input");
  expect(await names()).toEqual(["asked"]);
});

test("a CLI in a tmux whose socket is outside the socket folder joins as one in an ordinary terminal", async () => {
  const directory = curfew.directory();
  const tmux = (...args: string[]) => curfew.tmux("-S", `${curfew.root}/odd.sock`, ...args);
  tmux("new-session", "-d", "-c", directory, "bash", "--norc");
  tmux("send-keys", "codex", "Enter");
  await watchAll();
  const [agent] = await until(async () => (await fleet()).length > 0 && fleet());
  expect(agent).toMatchObject({ backend: "process", directory });
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  expect(pidsIn(directory).map(String)).toEqual([tmux("display-message", "-p", "#{pane_pid}")]);
});

test("such a tmux server is no part of a CLI that it runs as a job, even if its own command names that program", async () => {
  const [directory, other] = [curfew.directory(), curfew.directory()];
  const tmux = (...args: string[]) => curfew.tmux("-S", `${curfew.root}/odd.sock`, ...args);
  tmux("new-session", "-d", "-c", other, "sh", "-c", "codex");
  tmux("run-shell", "-b", `cd ${directory} && exec codex exec 170`);
  await watchAll();
  const [agent] = await until(async () => {
    const agents = (await fleet()).filter((one) => one.directory === directory);
    return agents.length > 0 && agents;
  });
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  expect(pidsIn(directory)).toEqual([]);
  expect(pidsIn(other).map(String)).toContain(tmux("display-message", "-p", "#{pane_pid}"));
});
