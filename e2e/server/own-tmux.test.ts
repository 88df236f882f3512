import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { isAlive, pidsIn, until } from "../support/processes";

let curfew: Curfew;

beforeEach(async () => {
  curfew = new Curfew();
  curfew.program(
    "worker",
    'echo "worker $$ in $TMUX_PANE"; while printf "> " && read -r line; do echo "heard $line"; done',
  );
  curfew.program("curfew", `exec ${process.execPath} ${BIN} "$@"`);
  await startInProcess(curfew);
  curfew.tmux(
    "new-session",
    "-d",
    "-s",
    "work",
    "-n",
    "own",
    "-x",
    "150",
    "-c",
    curfew.work,
    "bash",
    "--norc",
  );
});
afterEach(() => curfew.close());

const type = (pane: string, ...keys: string[]) => curfew.tmux("send-keys", "-t", pane, ...keys);
const shown = (pane: string) => curfew.tmux("capture-pane", "-pJ", "-t", pane);
const untilShown = (pane: string, text: string | RegExp) =>
  expect.poll(() => shown(pane), { timeout: 60_000 }).toMatch(text);
const panes = () => curfew.tmux("list-panes", "-a", "-F", "#S #D #W").split("\n");
const paneOf = async ({ id }) => (await curfew.api(`/agents/${id}/screen`)).attachCommand.at(-1);

async function succeed(agent, ...verbs: string[]) {
  for (const verb of verbs) expect(await curfew.perform(verb, agent)).toMatchObject({ status: "succeeded" });
}

async function adoptWindow(command: string[], line?: string, name = "auth") {
  const directory = curfew.directory();
  const pane = curfew.tmux(
    "new-window",
    "-dP",
    "-F#D",
    "-t",
    "work:",
    "-n",
    "auth",
    "-c",
    directory,
    ...command,
  );
  if (line) type(pane, line, "Enter");
  await untilShown(pane, /worker \d/);
  const found = (await curfew.api("/adoptable")).sessions.find((one) => one.directory === directory);
  const [agent] = (await curfew.api("/adoptions", { sessions: [found.id], name })).agents;
  return { agent, pane, directory };
}

test.each([
  ["was typed at bash", ["bash", "--norc"], "worker"],
  ["was typed at dash", ["dash"], "worker"],
  ["is the pane's own process", ["worker"], undefined],
  ["is followed by a shell", ["sh", "-c", "worker; exec bash --norc"], "ADOPT"],
])(
  "an agent that %s sleeps and wakes in its pane, twice, and leaves a shell there",
  async (_, command, line) => {
    // Only a recognised CLI is told from the line that runs it.
    if (line === "ADOPT") curfew.program("codex", fs.readFileSync(`${curfew.root}/bin/worker`, "utf8"));
    const { agent, pane, directory } =
      line === "ADOPT"
        ? await adoptWindow(command.map((word) => word.replace("worker", "codex exec")))
        : await adoptWindow(command, line);
    const before = panes();
    for (const round of [1, 2]) {
      await succeed(agent, "hibernate");
      await untilShown(pane, /auth is asleep.*\n.*To wake it: curfew wake auth/);
      type(pane, "clear", "Enter");
      await until(() => !shown(pane).includes("asleep"));
      type(pane, "touch half-typed ");
      await succeed(agent, "wake");
      expect(await paneOf(agent)).toBe(pane);
      await untilShown(pane, new RegExp(`worker \\d+ in ${pane}`));
      await curfew.api("/messages", { target: agent.id, text: `round ${round}` });
      await untilShown(pane, `heard round ${round}`);
    }
    await succeed(agent, "pause", "unpause", "kill");
    type(pane, "echo shell-$((1 + 1))", "Enter");
    await untilShown(pane, "shell-2");
    expect(panes()).toEqual(before);
    expect(fs.readdirSync(directory)).toEqual([]);
    expect(curfew.tmux("show-options", "-p", "-t", pane)).toBe("");
  },
);

test("a wake that is typed in the sleeping pane brings the agent back there, beside the shell's other jobs", async () => {
  const { agent, pane, directory } = await adoptWindow(
    ["bash", "--norc"],
    "sleep 170 & echo $! >../job; worker",
  );
  const job = Number(fs.readFileSync(`${directory}/../job`, "utf8"));
  await succeed(agent, "hibernate");
  type(pane, "curfew wake auth", "Enter");
  await until(async () => (await curfew.agent(agent)).phase === "running", 60_000);
  expect(await paneOf(agent)).toBe(pane);
  await until(async () => !(await curfew.agent(agent)).operationId);
  await succeed(agent, "force-kill");
  expect(isAlive(job)).toBe(true);
});

test("with its pane busy or gone it gets a new window, and with its session gone Curfew's own server", async () => {
  const { agent, pane } = await adoptWindow(["bash", "--norc"], "worker", "a#(touch ran);");
  await succeed(agent, "hibernate");
  type(pane, "cat >typed", "Enter");
  await until(() => fs.existsSync(`${agent.directory}/typed`));
  await succeed(agent, "wake");
  const second = await paneOf(agent);
  expect(panes().at(-1)).toBe(`work ${second} a--touch ran--`);
  expect(fs.readFileSync(`${agent.directory}/typed`, "utf8")).toBe("");

  await succeed(agent, "hibernate");
  await untilShown(second, "is asleep");
  curfew.tmux("kill-pane", "-t", second);
  await succeed(agent, "wake");
  expect(panes()).toContain(`work ${await paneOf(agent)} a--touch ran--`);

  await succeed(agent, "hibernate");
  curfew.tmux("new-session", "-d", "-s", "work-too", "-c", curfew.work);
  curfew.tmux("kill-session", "-t", "=work");
  await succeed(agent, "wake");
  expect(panes()).toHaveLength(1);
  await curfew.untilPrinted(agent, "worker");
  expect((await curfew.cli("dismiss", agent.id)).error.message).toContain("nobody would find it");

  await succeed(agent, "hibernate");
  curfew.tmux("new-session", "-d", "-s", "work", "-c", curfew.work);
  await succeed(agent, "wake");
  expect(panes()).toContain(`work ${await paneOf(agent)} a--touch ran--`);
  const pids = pidsIn(agent.directory);
  expect((await curfew.cli("dismiss", agent.id)).status).toBe(0);
  expect(pidsIn(agent.directory)).toEqual(pids);
});

test("nothing is typed into a program that a person started after suspending a woken agent", async () => {
  const { agent, pane } = await adoptWindow(["bash", "--norc"], "worker");
  await succeed(agent, "hibernate", "wake");
  type(pane, "C-z");
  await untilShown(pane, "Stopped");
  type(pane, "cat >typed", "Enter");
  await until(() => fs.existsSync(`${agent.directory}/typed`));
  expect((await curfew.api("/messages", { target: agent.id, text: "hello" })).error.code).toBe(
    "FAILED_PRECONDITION",
  );
});

test("attach inside tmux switches to a pane of that server, and otherwise names keys that lead out", async () => {
  const { pane } = await adoptWindow(["worker"]);
  const spawned = await curfew.spawn("spawned", ["worker"]);
  curfew.tmux("-L", "other", "new-session", "-d", "-s", "far", "-c", curfew.directory(), "worker");
  const far = await curfew.adopt("far");
  // A server of its own stands in for the person's terminal.
  const terminal = (...args: string[]) => curfew.tmux("-L", "terminal", ...args);
  terminal(
    "new-session",
    "-d",
    "-x",
    "150",
    "-c",
    curfew.work,
    "env",
    "-u",
    "TMUX",
    "tmux",
    "attach",
    "-t",
    "work",
  );
  const untilSeen = (text: string) => until(() => terminal("capture-pane", "-p").includes(text), 60_000);
  const clientPanes = () => curfew.tmux("list-clients", "-F", "#D");
  await until(() => clientPanes() === "%0");

  for (const [agent, wayOut, keys] of [
    [spawned, "press F12", ["F12"]],
    [far, "press Ctrl-b, then Ctrl-b, then d", ["C-b", "C-b", "d"]],
  ]) {
    terminal("send-keys", `clear; curfew attach ${agent.name}; echo left-$?`, "Enter");
    await untilSeen("worker ");
    await untilSeen(wayOut);
    for (const key of keys) terminal("send-keys", key);
    await untilSeen("left-0");
    expect([clientPanes(), (await curfew.agent(agent)).phase]).toEqual(["%0", "running"]);
  }
  terminal("send-keys", "curfew attach auth", "Enter");
  await until(() => clientPanes() === pane, 60_000);
});
