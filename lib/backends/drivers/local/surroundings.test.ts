import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { afterEach, describe, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { installCli, roundsIn } from "@/e2e/support/host-cases";
import { isAlive, pidsIn, until } from "@/e2e/support/processes";
import { SLEEPER, sh } from "@/e2e/support/programs";
import { lockLimitFor } from "@/lib/backends/processes/marks";

let bench: DriverBench;
afterEach(() => bench.close());

const pidIn = async (file) => until(() => fs.existsSync(file) && Number(fs.readFileSync(file, "utf8")));

describe.each([
  ["cgroups, where there are any", {}],
  ["no cgroups", { CURFEW_CONTAINMENT: "portable" }],
  ["ps", { CURFEW_CONTAINMENT: "portable", CURFEW_INSPECTOR: "ps" }],
])("with %s", (_, env) => {
  async function launchWithDaemon(serve = "(s) => s.pipe(s)") {
    bench = new DriverBench("tmux", env);
    const echo = `net.createServer({ allowHalfOpen: true }, ${serve}).listen(process.cwd() + "/socket", () => fs.writeFileSync("daemon", "" + process.pid)); setTimeout(process.exit, 120000)`;
    const run = await bench.launch(sh(`setsid -f ${process.execPath} -e '${echo}'; exec sleep 180`));
    return { run, daemon: await pidIn(`${run.directory}/daemon`) };
  }

  test("a daemon with a client outside the agent is spared by pause and kill, and named", async () => {
    const { run, daemon } = await launchWithDaemon();
    const client = net.connect(`${run.directory}/socket`);
    const answers = async () => client.write("hello") && String((await once(client, "data"))[0]);
    await answers();
    const named = [{ pid: daemon, reason: expect.stringContaining("connected") }];
    expect((await bench.driver.inspect(run)).spared).toMatchObject(named);
    expect(await bench.driver.freezer.freeze(run)).toMatchObject({ escaped: [], spared: named });
    expect(await answers()).toBe("hello");
    expect(await bench.stop(run)).toMatchObject({ survivors: [], spared: named });
    expect([await answers(), pidsIn(run.directory)]).toEqual(["hello", [daemon]]);
    client.destroy();
  });

  test("a daemon that nobody else uses ends with its agent", async () => {
    const { run } = await launchWithDaemon();
    expect(await bench.stop(run)).toMatchObject({ survivors: [], spared: [] });
    expect(pidsIn(run.directory)).toEqual([]);
  });

  // lsof shows such a connection just as it shows a listener.
  test.skipIf(env.CURFEW_INSPECTOR)("a client that has hung up unnoticed is no client", async () => {
    const { run } = await launchWithDaemon(`(s) => s.write("hello")`);
    const client = net.connect(`${run.directory}/socket`);
    await once(client, "data");
    await once(client.destroy(), "close");
    expect(await bench.stop(run)).toMatchObject({ survivors: [], spared: [] });
    expect(pidsIn(run.directory)).toEqual([]);
  });

  test("a passing call, such as Curfew's own, does not save an agent's tmux server", async () => {
    bench = new DriverBench("tmux", env);
    const run = await bench.launch(
      sh("tmux -f /dev/null new-session -d sleep 180; echo $$ >ready; exec sleep 180"),
    );
    await pidIn(`${run.directory}/ready`);
    const caller = net.connect(`${bench.root}/tmux-${process.getuid()}/default`).on("error", () => {});
    await once(caller, "connect");
    expect(await bench.stop(run, null)).toMatchObject({ survivors: [], spared: [] });
    expect(pidsIn(run.directory)).toEqual([]);
  });

  test("a screen that the agent started is spared once the user has a window in it", async () => {
    bench = new DriverBench("tmux", env);
    bench.env.SCREENDIR = `${bench.root}/screens`;
    const run = await bench.launch(
      sh("screen -dmS shared sh -c 'echo $$ >first; exec sleep 170'; exec sleep 180"),
    );
    await pidIn(`${run.directory}/first`);
    bench.bystander(
      ["screen", "-S", "shared", "-X", "screen", "sh", "-c", "echo $$ >mine; exec sleep 170"],
      run.directory,
    );
    const mine = await pidIn(`${run.directory}/mine`);
    const { spared } = await bench.stop(run, null);
    expect([isAlive(mine), spared[0].reason]).toEqual([true, expect.stringContaining("terminal server")]);
  });

  test("a pane that a spawned agent opened on the user's server ends with it, and theirs does not", async () => {
    bench = new DriverBench("tmux", env);
    const mine = await bench.session("mine", SLEEPER);
    const run = await bench.launch(
      sh(
        `tmux new-window -d -t mine: -c "$PWD" 'echo $$ >mate; exec ${process.execPath} -e "setTimeout(() => {}, 120000)"'; exec sleep 180`,
      ),
    );
    const mate = await pidIn(`${run.directory}/mate`);
    const { signals, survivors } = await bench.stop(run);
    expect([signals.has(mate), survivors, pidsIn(run.directory)]).toEqual([true, [], []]);
    expect(pidsIn(mine)).toHaveLength(1);
  });

  test("a pane that an adopted agent may have opened is left, and named as still running", async () => {
    bench = new DriverBench("tmux", env);
    installCli(bench);
    const directory = await bench.session("lead", ["claude"]);
    await until(() => roundsIn(directory).length === 1);
    const run = await bench.adopt("lead");
    bench.tmux("split-window", "-d", "-t", "=lead:", "-c", directory, "claude", "--agent-id", "mate");
    const mate = await until(() => roundsIn(directory)[1]);
    expect((await bench.stop(run)).spared).toMatchObject([
      { pid: mate, reason: expect.stringContaining("still runs") },
    ]);
    expect(pidsIn(directory)).toEqual([mate]);
  });
});

test("a daemon with one agent's lock limit and another's marker is not killed for the limit", async () => {
  bench = new DriverBench("process", { CURFEW_CONTAINMENT: "portable" });
  const [starter, other] = [await bench.launch(SLEEPER), await bench.launch(SLEEPER)];
  const command = [
    "prlimit",
    `--locks=${lockLimitFor(starter.agentId)}`,
    ...sh("echo $$ >daemon; exec sleep 180"),
  ];
  bench.bystander(["setsid", "-f", ...command], other.directory, {
    CURFEW_OWNER: `${other.agentId}/${other.runId}`,
  });
  const daemon = await pidIn(`${other.directory}/daemon`);
  await bench.stop(starter, null);
  expect(isAlive(daemon)).toBe(true);
  await bench.stop(other, null);
  expect(isAlive(daemon)).toBe(false);
});
