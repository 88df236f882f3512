import fs from "node:fs";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { holdsStill, isAlive, pidsIn, signal, until, untilCounting } from "@/e2e/support/processes";
import { COUNTER, FAMILY, POLITE, SLEEPER, STUBBORN, sh } from "@/e2e/support/programs";

const SETTINGS = {
  "as it comes": {},
  "without cgroups": { CURFEW_CONTAINMENT: "portable" },
  "with ps for /proc": { CURFEW_CONTAINMENT: "portable", CURFEW_INSPECTOR: "ps" },
};

const CASES = ["tmux", "process"].flatMap((backend) =>
  Object.keys(SETTINGS).map((setting) => [backend, setting]),
);

describe.each(CASES)("the %s driver, %s", (backend, setting) => {
  let bench: DriverBench;
  beforeEach(() => {
    bench = new DriverBench(backend, SETTINGS[setting]);
  });
  afterEach(() => bench.close());

  const printed = (run, text) => until(async () => (await bench.driver.readScreen(run, 100))?.includes(text));
  const ended = (run) =>
    until(async () => {
      const observation = await bench.observe(run);
      return observation.state === "gone" && observation;
    });

  test("runs the command in its directory with its environment, and takes no text for syntax", async () => {
    const awkward = [
      "a b",
      "it's",
      "$(touch pwned)",
      "#(touch pwned)",
      "x;",
      ";",
      "",
      "line\nbreak",
      "-t",
      "日本語",
    ];
    const env = { PLAIN: "`touch pwned` '\"\n", "odd.name": "kept" };
    const script =
      "fs.writeFileSync('seen', JSON.stringify([process.argv.slice(1), process.env.PLAIN, process.env['odd.name']]))";
    const run = await bench.launch([process.execPath, "-e", script, "--", ...awkward], env);
    await ended(run);
    expect(fs.readdirSync(run.directory)).toEqual(["seen"]);
    expect(JSON.parse(fs.readFileSync(`${run.directory}/seen`, "utf8"))).toEqual([
      awkward,
      env.PLAIN,
      "kept",
    ]);
  });

  test("refuses a missing directory or command, and names it", async () => {
    const launch = { command: SLEEPER, directory: bench.directory(), env: bench.env };
    await expect(bench.driver.validate({ ...launch, directory: "/no/such/place" })).rejects.toThrow(
      "/no/such/place",
    );
    await expect(bench.driver.validate({ ...launch, command: ["no-such-program"] })).rejects.toThrow(
      "no-such-program",
    );
  });

  test("launches a run only once, however often it is asked", async () => {
    const run = await bench.launch(SLEEPER);
    bench.restart();
    expect(await bench.driver.spawn({ ...run, handle: null }, run.launch)).toEqual(run.handle);
    await expect.poll(() => pidsIn(run.directory)).toHaveLength(1);
  });

  test("finds and ends its agent after a restart, from the stored handle alone", async () => {
    const run = await bench.launch(FAMILY);
    await until(() => pidsIn(run.directory).length === 5);
    bench.restart();
    const stored = JSON.parse(JSON.stringify(run));
    expect(await bench.observe(stored)).toMatchObject({ state: "alive", processCount: 5 });
    expect((await bench.stop(stored)).survivors).toEqual([]);
    expect(pidsIn(run.directory)).toEqual([]);
  });

  test.each([
    ["exit 0", { code: 0, signal: null }],
    ["exit 7", { code: 7, signal: null }],
    ["exit 137", { code: 137, signal: null }],
    ["kill -KILL $$", { code: null, signal: "SIGKILL" }],
  ])("reports how `%s` ended, and keeps its last output", async (script, exit) => {
    const run = await bench.launch(sh(`echo last words; ${script}`));
    expect((await ended(run)).exit).toEqual(exit);
    await printed(run, "last words");
  });

  test("says when a run may have ended, without being asked", async () => {
    let calls = 0;
    const stopListening = bench.driver.onDeath(() => calls++);
    await bench.launch(sh("exit 0"));
    await expect.poll(() => calls).toBeGreaterThan(0);
    stopListening();
  });

  test("lets an agent clean up after SIGTERM, and sends no SIGKILL", async () => {
    const run = await bench.launch(POLITE);
    await until(() => pidsIn(run.directory).length === 2);
    const { signals, exit } = await bench.stop(run, 30_000);
    expect(new Set(signals.values())).toEqual(new Set(["SIGTERM"]));
    expect(fs.readFileSync(`${run.directory}.note`, "utf8")).toBe("bye\n");
    expect(exit).toEqual({ code: 0, signal: null });
    await printed(run, "farewell");
  });

  test("escalates on an agent that ignores SIGHUP and SIGTERM, and returns only once it is gone", async () => {
    const run = await bench.launch(STUBBORN);
    await printed(run, "ready");
    const pids = pidsIn(run.directory);
    const { signals, survivors } = await bench.stop(run);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(pids.map((pid) => signals.get(pid))).toEqual(["SIGKILL", "SIGKILL"]);
    expect(survivors).toEqual([]);
  });

  test("leaves alone another agent, and a stranger with the same command in the same directory", async () => {
    const [run, other] = [await bench.launch(SLEEPER), await bench.launch(SLEEPER)];
    const stranger = bench.bystander(SLEEPER, run.directory);
    await bench.stop(run, null);
    await bench.driver.release(run);
    expect(pidsIn(run.directory)).toEqual([stranger]);
    expect((await bench.observe(other)).state).toBe("alive");
  });

  test("sends nothing when the stored pids belong to processes with other start times", async () => {
    const run = await bench.launch(sh("exit 0"));
    await ended(run);
    const stranger = bench.bystander(SLEEPER);
    const reused = { pid: stranger, start: "earlier" };
    const stale = {
      ...run,
      handle: {
        ...run.handle,
        claim: { ...run.handle.claim, main: reused, leader: reused, helpers: [reused] },
      },
    };
    expect((await bench.observe(stale)).state).toBe("gone");
    expect((await bench.stop(stale, null)).signals.size).toBe(0);
    expect((await bench.driver.freeze(stale)).held).toEqual([]);
    expect(isAlive(stranger)).toBe(true);
  });

  test("holds a counter still, and lets it go on", async () => {
    const run = await bench.launch(COUNTER);
    await untilCounting(run.directory);
    expect(bench.driver.freezeObstacle(run)).toBeNull();
    expect((await bench.driver.freeze(run)).escaped).toEqual([]);
    expect(await holdsStill(run.directory)).toBe(true);
    expect(await bench.observe(run)).toMatchObject({ state: "alive", held: true });
    await bench.driver.thaw(run);
    await untilCounting(run.directory);
  });

  test("lists the ports that an agent listens on", async () => {
    const script =
      "const s = net.createServer().listen(0, '127.0.0.1', () => console.log('port', s.address().port + '.')); setTimeout(process.exit, 120000)";
    const run = await bench.launch([process.execPath, "-e", script]);
    await printed(run, ".");
    const port = Number((await bench.driver.readScreen(run, 10)).match(/port (\d+)/)[1]);
    expect((await bench.driver.inspect(run)).processes.map(({ ports }) => ports)).toEqual([[port]]);
  });

  test("still knows an agent whose wrapper was killed", async () => {
    const run = await bench.launch(STUBBORN);
    await printed(run, "ready");
    signal(run.handle.claim.leader.pid, "SIGKILL");
    await until(() => !isAlive(run.handle.claim.leader.pid));
    await expect.poll(async () => (await bench.observe(run)).state).toBe("alive");
    await bench.stop(run, null);
    expect(pidsIn(run.directory)).toEqual([]);
  });

  test("leaves no helper, terminal or file after stop and release, and both can be repeated", async () => {
    const run = await bench.launch(SLEEPER);
    for (let round = 0; round < 2; round++) {
      await bench.stop(run);
      await bench.driver.release(run);
    }
    expect(run.handle.claim.helpers.filter(({ pid }) => isAlive(pid))).toEqual([]);
    expect(await bench.driver.readScreen(run, 10)).toBeNull();
    expect([fs.readdirSync(`${bench.home}/runs`), bench.cgroups()]).toEqual([[], []]);
  });

  test("takes input if it declares a terminal, and pastes a text once however often it is asked", async () => {
    const run = await bench.launch(sh('read line; echo "got <$line>"; sleep 180'));
    const staging = bench.driver.stageText(run, "one", "#(touch pwned) ;");
    if (!bench.driver.capabilities.terminal) return expect(staging).rejects.toThrow("no terminal");
    await staging;
    await bench.driver.pasteStaged(run, "one");
    bench.restart();
    await bench.driver.pasteStaged(run, "one");
    await bench.driver.pressKey(run, "Enter");
    await printed(run, "got <#(touch pwned) ;>");
    expect(fs.readdirSync(run.directory)).toEqual([]);
  });
});
