import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { conformance } from "../support/conformance";
import { isInGrace } from "../support/curfew";
import { DriverBench } from "../support/drivers";
import { isAlive, pidsIn, signal, until } from "../support/processes";
import { DIRTY_CLONE, FAMILY, SLEEPER, STUBBORN, sh } from "../support/programs";
import { type Host, startHost } from "../support/ssh";
import { CurfewWithClaude } from "../support/stand-in";
import { append, failures, prompt, response, transcriptOf } from "../support/transcripts";

let host: Host;
beforeAll(async () => {
  host = await startHost();
});
afterAll(() => host.down());

conformance("the ssh driver", "host", () => {
  const bench = new DriverBench("process");
  bench.use("host", host.settings(bench));
  return bench;
});

test("a host whose key is not known is refused, even if the user's config would take it", async () => {
  const bench = new DriverBench("process");
  const config = `${bench.root}/ssh_config`;
  const lax = fs
    .readFileSync(host.config, "utf8")
    .replace(/UserKnownHostsFile .*/, `UserKnownHostsFile ${bench.root}/known`)
    .replace("StrictHostKeyChecking yes", "StrictHostKeyChecking no");
  fs.writeFileSync(config, lax);
  bench.use("host", { ...host.settings(bench), config });
  await expect(bench.driver.health()).rejects.toThrow("Host key verification failed");
  await bench.close();
});

describe("beside a shared connection of the user's", () => {
  /** Runs `use` while a master for the host is open, with the driver's config changed by `edit`. */
  async function withMaster(edit: (config: string) => string, use) {
    const bench = new DriverBench("process");
    const [socket, config] = [`${bench.root}/master`, `${bench.root}/ssh_config`];
    const sharing = `${fs.readFileSync(host.config, "utf8")}  ControlMaster auto\n  ControlPath ${socket}\n`;
    fs.writeFileSync(config, sharing);
    const master = bench.bystander(["ssh", "-F", config, "testbed", "sleep 120"]);
    await until(() => fs.existsSync(socket));
    fs.writeFileSync(config, edit(sharing));
    bench.use("host", { ...host.settings(bench), config });
    try {
      await use(bench.driver, master);
    } finally {
      await bench.close();
    }
  }

  const whileHung = async (driver, masterPid) => {
    signal(masterPid, "SIGSTOP");
    expect(await driver.health().finally(() => signal(masterPid, "SIGCONT"))).toMatchObject({ status: "ok" });
  };

  test("one that hangs is not used", () => withMaster((config) => config, whileHung));

  test("nor is one to a jump host that hangs", () =>
    withMaster((config) => {
      const far = config.replace(/ *Control.*\n/g, "");
      return `${far}  ProxyJump jump\n${config.replace("Host testbed", "Host jump")}`;
    }, whileHung));

  test("it is used where Curfew cannot log in by itself, and outlives Curfew's connection", () =>
    withMaster(
      (config) => config.replace(/IdentityFile .*/, "IdentityFile none"),
      async (driver, masterPid) => {
        expect(await driver.health()).toMatchObject({ status: "ok" });
        driver.close();
        expect(isAlive(masterPid)).toBe(true);
      },
    ));
});

describe("with a server", () => {
  let curfew: CurfewWithClaude;
  /** What the machine's own commands were asked to do, and what had been copied off by then. */
  const calls = () => fs.readFileSync(`${curfew.root}/calls`, "utf8").trim().split("\n");

  beforeAll(async () => {
    curfew = new CurfewWithClaude({ grace: "3s" });
    const note = (what) => `echo ${what} >>${curfew.root}/calls`;
    const vm = {
      ...host.settings(curfew, "vm"),
      sleep: note("sleep $CURFEW_BACKEND"),
      wake: note("wake"),
      release: `test ! -e ${curfew.root}/refuse && rm -rf ${curfew.work}/vm/* && ${note("release")}`,
    };
    await curfew.configure({ backends: { vm, host: host.settings(curfew) } }).start();
  });
  afterAll(() => curfew.close());

  const onVm = async (name) => {
    const cwd = `${curfew.work}/vm/${name}`;
    fs.mkdirSync(cwd, { recursive: true });
    const agent = await curfew.spawn(name, sh(DIRTY_CLONE), { backend: "vm", cwd });
    await curfew.untilPrinted(agent, "ready");
    return agent;
  };

  test("a remote agent has the same check, sweep and receipt as a local one", async () => {
    const cwd = curfew.repository({ dirty: true });
    const agent = await curfew.spawn("far", FAMILY, { backend: "host", cwd });
    await until(() => pidsIn(cwd).length === 5);
    const pids = pidsIn(cwd);
    const blocked = await curfew.perform("kill", agent);
    expect(blocked.steps[1]).toMatchObject({ blockedOn: "work", detail: expect.stringContaining("new.txt") });
    await curfew.api(`/operations/${blocked.id}/continue`, {});
    const { status, receipt } = await curfew.untilOperation(blocked);
    expect([status, pidsIn(cwd), receipt.processes.map(({ pid }) => pid).sort()]).toEqual([
      "succeeded",
      [],
      pids.sort(),
    ]);
    expect(curfew.git(cwd, "show", `${receipt.rescueRef}:new.txt`)).toBe("new");
  });

  test("a transcript on the host gives the task, the spend, an alert and the conversation, and a budget freezes there", async () => {
    const program = curfew.env.PATH.split(":")
      .map((folder) => `${folder}/claude`)
      .find(fs.existsSync);
    const env = { CLAUDE_CONFIG_DIR: `${curfew.env.HOME}/.claude` };
    const agent = await curfew.spawn("metered", [program], { backend: "host", env, budget: "$0.10" });
    const file = transcriptOf(curfew, await curfew.untilActivity(agent, "idle"));
    const seen = () => expect.poll(() => curfew.agent(agent), { timeout: 30_000 });
    append(file, prompt("Mend it from afar"), failures(5));
    await seen().toMatchObject({
      task: "Mend it from afar",
      spend: { outputTokens: 5000 },
      alerts: [{ kind: "looping" }],
    });
    append(file, response("I give up."));
    await seen().toMatchObject({ phase: "paused", frozen: true, spend: { outputTokens: 6000 } });
    await curfew.perform("force-kill", agent);
    expect((await curfew.api(`/agents/${agent.id}/conversation`)).items.at(-1).text).toBe("I give up.");
  });

  test("a session on the host is adopted and killed", async () => {
    const directory = curfew.directory();
    const own = curfew.env.TMUX_TMPDIR;
    curfew.env.TMUX_TMPDIR = host.home;
    await curfew.session("by-hand", SLEEPER, directory);
    curfew.env.TMUX_TMPDIR = own;
    const { id } = await until(async () =>
      (await curfew.cli("adopt")).sessions.find(({ backend }) => backend === "host"),
    );
    const agent = await curfew.adopt(id);
    expect([(await curfew.perform("force-kill", agent)).status, pidsIn(directory)]).toEqual([
      "succeeded",
      [],
    ]);
  });

  test("SSH is cut in the middle of a kill: the agent is unknown, and the kill completes when the host is back", async () => {
    const agent = await curfew.spawn("cut-off", STUBBORN, { backend: "host" });
    await curfew.untilPrinted(agent, "ready");
    const operation = await curfew.request("kill", agent);
    await curfew.untilOperation(operation, isInGrace);
    host.relay.cut();
    try {
      const { steps } = await curfew.untilOperation(operation);
      expect(steps.find(({ status }) => status === "blocked").blockedOn).toBe("backend");
      await expect.poll(() => curfew.agent(agent)).toMatchObject({ phase: "running", activity: "unknown" });
      expect(pidsIn(agent.directory)).toHaveLength(2);
    } finally {
      host.relay.mend();
    }
    const { receipt } = await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
    expect([pidsIn(agent.directory), receipt.processes.length, await curfew.phases([agent])]).toEqual([
      [],
      2,
      ["terminated"],
    ]);
  });

  test("a machine sleeps and wakes with its last agent, and is released only after that one's work is copied off", async () => {
    const [first, last] = [await onVm("first"), await onVm("last")];
    expect((await curfew.perform("force-kill", first)).receipt.place).toContain("stays up");
    expect((await curfew.perform("hibernate", last)).receipt.place).toBe("The machine vm was put to sleep.");
    expect((await curfew.perform("wake", last)).status).toBe("succeeded");
    expect(calls()).toEqual(["sleep vm", "wake"]);

    const { status, receipt } = await curfew.perform("force-kill", last);
    expect([status, receipt.place, calls().at(-1)]).toEqual([
      "succeeded",
      "The machine vm was released.",
      "release",
    ]);
    expect(fs.existsSync(last.directory)).toBe(false);
    for (const { id } of [first, last])
      expect((await curfew.api(`/agents/${id}/rescue`)).diff.patch).toContain("+changed");
  });

  test("work that is in no copy keeps the machine until a person accepts its loss", async () => {
    const cwd = `${curfew.work}/vm/bare`;
    fs.mkdirSync(`${cwd}/clone`, { recursive: true });
    const [bare, other] = [await curfew.spawn("bare", SLEEPER, { backend: "vm", cwd }), await onVm("other")];
    const blocked = await curfew.perform("force-kill", bare);
    expect(blocked.steps.at(-2)).toMatchObject({
      blockedOn: "loss",
      detail: expect.stringContaining("clone"),
    });
    await curfew.api(`/operations/${blocked.id}/cancel`, {});
    await until(async () =>
      (await curfew.perform("force-kill", other)).receipt.place.includes("The work of bare"),
    );
    expect(fs.existsSync(`${cwd}/clone`)).toBe(true);

    const { id } = await curfew.perform("force-kill", bare);
    expect((await curfew.cli("operations", "continue", id)).error.message).toContain("needs --yes");
    const { operation } = await curfew.cli("operations", "continue", id, "--yes", "--reason", "scratch");
    expect(operation.receipt.place).toContain("released");
    expect((await curfew.api(`/log?type=operation.continued&operation=${id}`)).events[0].reason).toBe(
      "scratch",
    );
  });

  test("an agent that exited with work beyond its snapshot holds the machine, and Stop all finishes the copy", async () => {
    const cwd = `${curfew.work}/vm/crashed`;
    fs.mkdirSync(cwd);
    const script = "git init -q; echo new >GIT~1; echo kept >kept.txt";
    const agent = await curfew.spawn("crashed", sh(script), { backend: "vm", cwd });
    await expect.poll(() => curfew.phases([agent])).toEqual(["exited"]);
    await until(async () =>
      (await curfew.perform("force-kill", await onVm("passing"))).receipt.place.includes(
        "The work of crashed",
      ),
    );

    fs.renameSync(`${cwd}/GIT~1`, `${cwd}/renamed.txt`);
    const { operations } = await curfew.cli("stop-all", "--yes");
    expect(operations.map(({ receipt }) => receipt.place)).toEqual(["The machine vm was released."]);
    expect((await curfew.api(`/agents/${agent.id}/rescue`)).diff.patch).toContain("renamed.txt");
  });

  test("LFS contents, older stashes and other work trees are copied before the machine is released", async () => {
    const agent = await onVm("hoarder");
    const git = (...args) => curfew.git(agent.directory, ...args);
    const put = (name, text) => fs.writeFileSync(`${agent.directory}/${name}`, text);
    git("lfs", "install");
    git("lfs", "track", "*.bin");
    put("model.bin", "weights");
    curfew.commit(agent.directory);
    for (const text of ["older", "newer"]) {
      put("tracked.txt", text);
      git("stash");
    }
    git("init", "nested");
    put("nested/inside.txt", "inside");
    git("worktree", "add", "../aside");
    put("../aside/aside.txt", "aside");

    const { receipt } = await curfew.perform("force-kill", agent);
    expect([receipt.place, fs.existsSync(agent.directory)]).toEqual(["The machine vm was released.", false]);
    curfew.git(receipt.repository, "checkout", "main");
    expect(fs.readFileSync(`${receipt.repository}/model.bin`, "utf8")).toBe("weights");
    expect(curfew.git(receipt.repository, "show", "stash@{1}:tracked.txt")).toBe("older");
    expect((await curfew.run(["rescue", "hoarder", "--patch"])).stdout).toContain("b/nested/inside.txt");
    const [, ref] = receipt.warnings.join().match(/aside\/ is saved as (\S+)/);
    expect(curfew.git(receipt.repository, "show", `${ref}:aside.txt`)).toBe("aside");
  });

  test("a release that fails is not reported as done, and a second kill retries it", async () => {
    const agent = await onVm("again");
    fs.writeFileSync(`${curfew.root}/refuse`, "");
    const failed = await curfew.perform("force-kill", agent);
    expect([failed.status, JSON.stringify(failed)]).toEqual([
      "failed",
      expect.stringContaining("release command of vm failed"),
    ]);
    fs.rmSync(`${curfew.root}/refuse`);
    expect((await curfew.perform("force-kill", agent)).receipt.place).toContain("released");
  });
});
