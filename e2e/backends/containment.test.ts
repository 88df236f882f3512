import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cgroup } from "@/lib/backends/processes/cgroup";
import { stopAll } from "@/lib/backends/processes/freeze";
import { inspector } from "@/lib/backends/processes/inspector";
import { lockLimitFor } from "@/lib/backends/processes/marks";
import { Curfew } from "../support/curfew";
import { HARD_CASES, startHardCase } from "../support/hard-cases";
import { holdsStill, isAlive, pidsIn, signal, stateOf, until, untilCounting } from "../support/processes";
import { COUNTER, POLITE, SLEEPER, sh } from "../support/programs";
import { UnprivilegedCurfew } from "../support/unprivileged";

const root = new Curfew({ grace: "300ms" });
const nobody = new UnprivilegedCurfew({ grace: "300ms" });
beforeAll(() => Promise.all([root.start(), nobody.start()]));
afterAll(() => Promise.all([root.close(), nobody.close()]));

describe.each([
  ["cgroup", root],
  ["portable", nobody],
])("with %s containment", (containment, curfew) => {
  const runs = ["tmux", "process"].flatMap((backend) =>
    Object.keys(HARD_CASES).map((name) => [backend, name]),
  );

  test.each(runs)(
    "on %s, nothing outlives an agent that %s, and its twin is not hit",
    async (backend, name) => {
      const start = (label) =>
        startHardCase(
          name,
          (command) => curfew.spawn(`${label} ${backend} ${name}`, command, { backend }),
          pidsIn,
        );
      const [agent, twin] = [await start("agent"), await start("twin")];
      const { status, receipt } = await curfew.perform("kill", agent);
      expect([status, receipt.containment, receipt.survivors, pidsIn(agent.directory)]).toEqual([
        "succeeded",
        containment,
        [],
        [],
      ]);
      expect(pidsIn(twin.directory).length).toBeGreaterThanOrEqual(HARD_CASES[name][1]);
      await curfew.perform("force-kill", twin);
      expect([pidsIn(twin.directory), curfew.cgroups()]).toEqual([[], []]);
    },
  );

  test("the sweep runs when the terminal is already gone, even after a restart", async () => {
    const agent = await startHardCase(
      "has a daemon that cleared its environment",
      (command) => curfew.spawn("orphaned", command),
      pidsIn,
    );
    const [, , socket] = (await curfew.api(`/agents/${agent.id}/screen`)).attachCommand;
    await curfew.stop();
    curfew.tmux("-S", socket, "kill-server");
    await until(() => pidsIn(agent.directory).length === 1);
    await curfew.start();
    await expect.poll(() => curfew.agent(agent)).toMatchObject({ phase: "exited", survivors: 1 });
    await curfew.perform("kill", agent);
    expect([pidsIn(agent.directory), (await curfew.agent(agent)).survivors, curfew.cgroups()]).toEqual([
      [],
      0,
      [],
    ]);
  });
});

test("a survivor fails the kill, is announced, stays on the fleet, and the kill can be retried", async () => {
  const notices = [];
  const receiver = http
    .createServer(async (request, response) => response.end(String(notices.push(await json(request)))))
    .unref();
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  await nobody.api("/webhooks", {
    url: `http://127.0.0.1:${receiver.address().port}`,
    topics: ["survivors"],
  });
  const agent = await nobody.spawn("with-sudo", SLEEPER);
  // As if the agent had run it through sudo: it has the agent's mark, and belongs to root.
  const survivor = nobody.bystander(["prlimit", `--locks=${lockLimitFor(agent.id)}`, ...SLEEPER]);
  await until(async () => (await nobody.agent(agent)).vitals?.processCount === 2);
  const { status, receipt } = await nobody.perform("kill", agent);
  expect([status, receipt.survivors.map(({ pid }) => pid)]).toEqual(["failed", [survivor]]);
  expect((await until(() => notices[0])).data.title).toBe("The kill of with-sudo left survivors");
  expect((await nobody.cli("ls")).agents).toMatchObject([{ id: agent.id, phase: "running", survivors: 1 }]);
  expect((await nobody.perform("force-kill", agent)).status).toBe("failed");

  signal(survivor, "SIGKILL");
  await until(() => !isAlive(survivor));
  expect((await nobody.perform("kill", agent)).status).toBe("succeeded");
});

test("a cgroup catches a process that keeps forking and exiting", async () => {
  const hop = 'echo x >>"$PWD.count"; [ "$1" -gt 0 ] && env -i PATH="$PATH" setsid sh hop.sh $(($1 - 1)) &';
  const agent = await root.spawn("hopper", sh(`echo '${hop}' >hop.sh; sh hop.sh 20000; exec sleep 180`));
  await untilCounting(agent.directory);
  expect((await root.perform("force-kill", agent)).status).toBe("succeeded");
  expect(await holdsStill(agent.directory)).toBe(true);
});

test.each([
  ["a pane's own process", (name) => root.session(name, COUNTER)],
  ["a job under an interactive shell", (name) => root.shellSession(name, `sh -c '${COUNTER[2]}'`)],
])("a cgroup freezes %s in place, against SIGCONT too", async (name, start) => {
  const directory = await start(name);
  await untilCounting(directory);
  const agent = await root.adopt(name);
  expect((await root.perform("pause", agent)).summary).toMatch(/^Froze/);
  for (const pid of pidsIn(directory)) signal(pid, "SIGCONT");
  expect(await holdsStill(directory)).toBe(true);
  await root.perform("unpause", agent);
  await untilCounting(directory);
  const { receipt } = await root.perform("kill", agent);
  expect([receipt.containment, receipt.warnings[0], pidsIn(directory)]).toEqual([
    "cgroup",
    expect.stringContaining("could not track"),
    // The shell that it was typed into is the user's.
    name.includes("shell") ? [receipt.spared[0].pid] : [],
  ]);
});

test("a freeze that meets a loop as its next round begins does not make the shell leave the loop", async () => {
  const look = async () => {
    const frozen = cgroup.state().frozen ? cgroup.pids() : [];
    const members = rounds.slice(0, ++looks).map((pid) => inspector().read(pid));
    return {
      cgroup,
      guests: [],
      members: members.map((info) => (frozen.includes(info.pid) ? { ...info, state: "stopped" } : info)),
    };
  };
  const rounds = [root.bystander(SLEEPER), root.bystander(SLEEPER)];
  const cgroup = Cgroup.create(process.pid, "curfew-test-", path.basename(root.root));
  let looks = 0;
  try {
    await stopAll(look, 30_000);
    expect([cgroup.pids().sort(), rounds.map(stateOf)]).toEqual([rounds.toSorted(), ["S", "S"]]);
  } finally {
    for (const pid of rounds) signal(pid, "SIGKILL");
    await until(() => cgroup.remove());
  }
});

test("an agent frozen by its cgroup gets SIGTERM and can clean up", async () => {
  const patient = await new Curfew({ grace: "10s" }).start();
  const agent = await patient.spawn("frozen", POLITE);
  await until(() => pidsIn(agent.directory).length === 2);
  await patient.perform("pause", agent);
  await patient.perform("kill", agent);
  const note = fs.existsSync(`${agent.directory}.note`);
  await patient.close();
  expect(note).toBe(true);
});

test("a tmux server that holds another agent is moved out of the cgroup, spared and named", async () => {
  const hosted = root.directory();
  const starter = await root.spawn(
    "starter",
    sh(
      `tmux -L inner -f /dev/null new-session -d -s guest -c ${hosted} sh -c '${COUNTER[2]}'; exec sleep 180`,
    ),
  );
  await untilCounting(hosted);
  await root.adopt("guest");
  const { status, receipt } = await root.perform("force-kill", starter);
  expect([status, receipt.spared.map(({ name }) => name)]).toEqual(["succeeded", ["tmux: server"]]);
  expect(root.cgroups().filter((folder) => folder.endsWith(starter.id))).toEqual([]);
  await untilCounting(hosted);
});
