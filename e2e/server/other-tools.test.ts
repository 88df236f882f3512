import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startHerdr } from "../support/herdr";
import { pidsIn, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";

// Both tools are stand-ins here, made from what their source does.

let curfew: Curfew;
afterEach(() => curfew.close());

function save(file: string, content: unknown) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

const offered = async () =>
  Object.fromEntries((await curfew.api("/adoptable")).sessions.map((session) => [session.name, session]));

/** `pan pause` marks the agent and kills its session. The watchdog restarts any session that went without that. */
function overdeck() {
  const home = `${curfew.root}/.overdeck`;
  const tmux = "tmux -L overdeck";
  curfew.program(
    "pan",
    `echo "$1 $2" >>${home}/calls; [ -e ${home}/broken ] && { echo Error: no database >&2; exit 1; }; touch ${home}/agents/$2/paused; ${tmux} kill-session -t "=$2"; :`,
  );
  const record = (id: string, workspace: string) =>
    save(`${home}/agents/${id}/state.json`, {
      id,
      issueId: "PAN-1",
      workspace,
      harness: "claude-code",
      sessionId: `session-of-${id}`,
      status: "running",
    });
  return {
    home,
    record,
    calls: () => fs.readFileSync(`${home}/calls`, "utf8").trim().split("\n"),
    async start(id: string, { isWatched = false } = {}) {
      const directory = curfew.directory();
      if (id !== "overdeck") record(id, directory);
      curfew.tmux(
        "-L",
        "overdeck",
        "new-session",
        "-d",
        "-s",
        id,
        "-c",
        directory,
        ...sh("setsid sleep 180 & exec sleep 180"),
      );
      await until(() => pidsIn(directory).length === 2);
      const restart = `${tmux} has-session -t =${id} || [ -e ${home}/agents/${id}/paused ] || touch ${home}/restarted`;
      if (isWatched) curfew.bystander(sh(`for n in $(seq 3000); do ${restart}; sleep 0.02; done`));
      return directory;
    },
  };
}

test("Overdeck's agents come with their records, Stop all spares its conversations and server, and its watchdog restarts nothing", async () => {
  curfew = new Curfew();
  const deck = overdeck();
  const directory = await deck.start("agent-pan-1", { isWatched: true });
  const spared = [await deck.start("conv-42"), await deck.start("overdeck")];
  const herdr = await startHerdr(curfew, "overdeck");
  const pane = await herdr.pane("sleep 180");
  await herdr.ask("pane.report_metadata", {
    pane_id: pane.pane_id,
    source: "overdeck",
    tokens: { agentId: "agent-pan-1-review", issue: "PAN-1" },
  });
  deck.record("agent-pan-1-review", pane.directory);
  await curfew.start();

  expect(await offered()).toMatchObject({
    "agent-pan-1": {
      issue: "PAN-1",
      directory,
      conversationId: "session-of-agent-pan-1",
      tool: { title: "Overdeck" },
    },
    "agent-pan-1-review": { backend: "herdr", issue: "PAN-1" },
    overdeck: { recognised: false },
  });
  await curfew.cli("adopt", "--all", "overdeck");
  const { status, operations } = await curfew.cli("stop-all", "--force", "--yes", "--reason", "test");
  expect([status, operations.map(({ receipt }) => receipt.told)]).toEqual([0, ["Overdeck", "Overdeck"]]);
  expect([directory, pane.directory, ...spared].map((one) => pidsIn(one).length)).toEqual([0, 0, 2, 2]);
  expect(operations[0].receipt.processes).toHaveLength(2);
  expect([deck.calls().sort(), fs.existsSync(`${deck.home}/restarted`)]).toEqual([
    ["pause agent-pan-1", "pause agent-pan-1-review"],
    false,
  ]);
});

test("if Overdeck cannot be told, the agent is still ended, the kill fails with what to run, and a second kill spares its successor", async () => {
  curfew = new Curfew();
  const deck = overdeck();
  const directory = await deck.start("agent-pan-1");
  await curfew.start();
  const agent = await curfew.adopt("agent-pan-1");
  save(`${deck.home}/broken`, "");
  const { status, summary } = await curfew.perform("force-kill", agent);
  expect([status, summary, pidsIn(directory)]).toEqual([
    "failed",
    expect.stringContaining("pan pause agent-pan-1"),
    [],
  ]);
  fs.rmSync(`${deck.home}/broken`);
  const successor = await deck.start("agent-pan-1");
  const again = await curfew.perform("kill", agent);
  expect([again.status, again.receipt.told, pidsIn(successor).length]).toEqual(["succeeded", undefined, 2]);
});

test("killing AI Maestro's job1 calls only the route that runs no tmux command, and half a registry is never read as empty", async () => {
  const calls = [];
  const api = http.createServer(
    ({ method, url }, response) => void response.end(String(calls.push(`${method} ${url}`))),
  );
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void api.close());
  curfew = new Curfew({ config: `tools: { maestro: { url: "http://127.0.0.1:${api.address().port}" } }` });
  const [first, tenth] = [await curfew.session("job1", SLEEPER), await curfew.session("job10", SLEEPER)];
  await curfew.session("job1__call", SLEEPER);
  const file = `${curfew.root}/.aimaestro/agents/registry.json`;
  const registry = JSON.stringify([
    { id: "old", name: "job1", deletedAt: "2026-01-01T00:00:00Z" },
    {
      id: "uuid-1",
      name: "job1",
      team: "Backend",
      workingDirectory: first,
      claudeSessionId: "talk-1",
      program: "claude code",
    },
    { id: "uuid-10", name: "job10", workingDirectory: tenth },
  ]);
  save(file, registry.slice(0, 90));
  await curfew.start();
  await expect(curfew.adopt("job1")).rejects.toThrow("half written");

  save(file, registry);
  expect((await offered()).job1__call.protected).toBe(true);
  save(file, "");
  const agent = await curfew.adopt("job1");
  expect(agent).toMatchObject({
    workspace: "Backend",
    directory: first,
    conversationId: "talk-1",
    tool: "AI Maestro",
  });
  expect((await curfew.perform("force-kill", agent)).receipt.told).toBe("AI Maestro");
  expect([calls, pidsIn(first).length, pidsIn(tenth).length]).toEqual([
    ["DELETE /api/agents/uuid-1/session"],
    0,
    1,
  ]);
});
