import fs from "node:fs";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { requireTerminal, whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { newId } from "@/lib/util/ids";
import type { DriverBench } from "./drivers";
import { holdsStill, isAlive, pidsIn, signal, until, untilCounting } from "./processes";
import { COUNTER, FAMILY, PARROT, POLITE, SLEEPER, STUBBORN, sh } from "./programs";

/** What a driver's agents are: processes that it signals one by one, containers, or a service's own affair. */
type Hosting = "host" | "container" | "service";

/** A container sees only its own directory, so the program's witness file goes inside that. */
const inside = (command: string[]) => command.map((word) => word.replace("$PWD.", "$PWD/."));

/** The one suite that every driver passes. Each test bed is on this machine, so the kernel is the witness. */
export function conformance(
  title: string,
  hosting: Hosting,
  makeBench: () => DriverBench | Promise<DriverBench>,
  { marksOutput = hosting !== "service" } = {},
) {
  describe(title, () => {
    let bench: DriverBench;
    beforeEach(async () => {
      bench = await makeBench();
    });
    afterEach(() => bench.close());

    const printed = (run, text) =>
      until(async () => (await bench.driver.readScreen(run, 100))?.includes(text));
    const ended = (run) =>
      until(async () => {
        const observation = await bench.observe(run);
        return observation.state === "gone" && observation;
      });
    const started = async (run) =>
      until(async () => pidsIn(run.directory).length > 0 && (await bench.observe(run)).state === "alive");
    const only = (...kinds: Hosting[]) =>
      kinds.includes(hosting) ? test : Object.assign(() => {}, { each: () => () => {} });
    const [spawning, onHosts] = [only("host", "container"), only("host")];

    test("finds and ends its agent after a restart, from the stored handle alone", async () => {
      const run = await bench.launch(hosting === "service" ? SLEEPER : FAMILY);
      await until(() => pidsIn(run.directory).length >= (hosting === "service" ? 1 : 5));
      bench.restart();
      const stored = JSON.parse(JSON.stringify(run));
      await expect
        .poll(() => bench.observe(stored))
        .toMatchObject({ state: "alive", ...(hosting === "host" && { processCount: 5 }) });
      expect((await bench.stop(stored)).survivors).toEqual([]);
      expect([pidsIn(run.directory), (await bench.observe(stored)).state]).toEqual([[], "gone"]);
    });

    test("leaves alone another agent, and a stranger with the same command in the same directory", async () => {
      const [run, other] = [await bench.launch(SLEEPER), await bench.launch(SLEEPER)];
      await started(run);
      const stranger = bench.bystander(SLEEPER, run.directory);
      await bench.stop(run, null);
      await bench.driver.release(run);
      expect(pidsIn(run.directory)).toEqual([stranger]);
      await started(other);
    });

    test("leaves no helper, terminal or file after stop and release, and both can be repeated", async () => {
      const run = await bench.launch(SLEEPER);
      await started(run);
      for (const isResumed of [false, true]) {
        await bench.stop(isResumed ? { ...run, handle: hosting === "host" ? run.handle : null } : run);
        await bench.driver.release(run);
      }
      expect([
        pidsIn(run.directory),
        (await bench.driver.inspect({ ...run, handle: null })).processes,
      ]).toEqual([[], []]);
      if (!bench.driver.isLocal) return;
      expect(run.handle.claim.helpers.filter(({ pid }) => isAlive(pid))).toEqual([]);
      expect(await bench.driver.readScreen(run, 10)).toBeNull();
      expect([fs.readdirSync(`${bench.home}/runs`), bench.cgroups()]).toEqual([[], []]);
    });

    if (marksOutput)
      test("notices output that leaves the screen as it was", async () => {
        const run = await bench.launch(PARROT);
        const first = await until(async () => {
          const seen = await bench.observe(run);
          return seen.screen?.includes("retrying") && seen.outputMark && seen;
        });
        const later = await until(async () => {
          const seen = await bench.observe(run);
          return seen.outputMark !== first.outputMark && seen;
        });
        expect(later).toMatchObject({ screen: first.screen, outputMark: expect.any(Number) });
      });

    test("brings back an agent that it suspended, as a new run", async () => {
      const run = await bench.launch(SLEEPER);
      await started(run);
      await bench.stop(run, null, "suspend");
      await bench.driver.release(run);
      expect(pidsIn(run.directory)).toEqual([]);
      bench.restart();
      const next = { ...run, runId: newId("run"), handle: null };
      await bench.driver.validate(run.launch, next);
      const woken = { ...next, handle: await bench.driver.spawn(next, run.launch) };
      await started(woken);
      await bench.stop(woken, null);
      expect(pidsIn(run.directory)).toEqual([]);
    });

    test("holds a counter still and lets it go on, or says beforehand that it cannot", async () => {
      const run = await bench.launch(inside(COUNTER));
      if (!bench.driver.freezer) return expect(whyUnfreezable(bench.driver, run)).toMatch(/freeze/);
      await untilCounting(`${run.directory}/`);
      expect(bench.driver.freezer.obstacle(run)).toBeNull();
      expect((await bench.driver.freezer.freeze(run)).escaped).toEqual([]);
      expect(await holdsStill(`${run.directory}/`)).toBe(true);
      expect(await bench.observe(run)).toMatchObject({ state: "alive", held: true });
      await bench.driver.freezer.thaw(run);
      await untilCounting(`${run.directory}/`);
    });

    test("takes input if it declares a terminal, and pastes a text once however often it is asked", async () => {
      const run = await bench.launch(sh('echo ready; read line; echo "got <$line>"; sleep 180'));
      if (!bench.driver.terminal) return expect(() => requireTerminal(bench.driver)).toThrow("no terminal");
      await printed(run, "ready");
      await bench.driver.terminal.stageText(run, "one", "#(touch pwned) ;");
      await bench.driver.terminal.pasteStaged(run, "one");
      await printed(run, "pwned");
      bench.restart();
      await bench.driver.terminal.pasteStaged(run, "one");
      await bench.driver.terminal.stageText(run, "dropped", "never");
      await bench.driver.terminal.discardStaged(run, "dropped");
      await bench.driver.terminal.pasteStaged(run, "dropped");
      await bench.driver.terminal.stageText(run, "erased", "oops");
      await bench.driver.terminal.pasteStaged(run, "erased");
      await bench.driver.terminal.eraseTyped(run, 4);
      await bench.driver.terminal.pressKey(run, "Enter");
      await printed(run, "got <#(touch pwned) ;>");
      expect(fs.readdirSync(run.directory)).toEqual([]);
    });

    spawning(
      "runs the command in its directory with its environment, and takes no text for syntax",
      async () => {
        const awkward = [
          "a b",
          "it's",
          "$(touch pwned)",
          "$(PLAIN)",
          "$$",
          "#(touch pwned)",
          "x;",
          ";",
          "",
          "line\nbreak",
          "-t",
          "日本語\u2028",
        ];
        const env = { PLAIN: "`touch pwned` '\"\n" };
        const run = await bench.launch([...sh('printf "%s\\0" "$@" "$PLAIN" >seen'), "sh", ...awkward], env);
        await ended(run);
        expect(fs.readdirSync(run.directory)).toEqual(["seen"]);
        expect(fs.readFileSync(`${run.directory}/seen`, "utf8").split("\0")).toEqual([
          ...awkward,
          env.PLAIN,
          "",
        ]);
      },
    );

    spawning("launches a run only once, however often it is asked, even if it has ended", async () => {
      const runs = [
        await bench.launch(sh("echo >>starts; exec sleep 180")),
        await bench.launch(sh("echo >>starts")),
      ];
      await ended(runs[1]);
      bench.restart();
      expect(await bench.driver.spawn({ ...runs[0], handle: null }, runs[0].launch)).toEqual(runs[0].handle);
      await bench.driver.spawn({ ...runs[1], handle: null }, runs[1].launch);
      await Promise.all([started(runs[0]), ended(runs[1])]);
      await expect
        .poll(() => runs.map(({ directory }) => fs.readFileSync(`${directory}/starts`, "utf8")))
        .toEqual(["\n", "\n"]);
    });

    spawning.each([
      ["exit 0", { code: 0, signal: null }],
      ["exit 7", { code: 7, signal: null }],
    ])("reports how `%s` ended, and keeps its last output", async (script, exit) => {
      const run = await bench.launch(sh(`echo last words; ${script}`));
      expect((await ended(run)).exit).toEqual(exit);
      await printed(run, "last words");
    });

    spawning("says when a run may have ended, without being asked", async () => {
      const heard = [];
      const stopListening = bench.driver.onDeath((runId) => heard.push(runId));
      const run = await bench.launch(sh("for n in $(seq 900); do [ -e go ] && exit; sleep 0.1; done"));
      await started(run);
      heard.length = 0;
      fs.writeFileSync(`${run.directory}/go`, "");
      await expect.poll(() => heard).toContain(run.runId);
      stopListening();
    });

    spawning("lets an agent clean up after SIGTERM, and sends no SIGKILL", async () => {
      const run = await bench.launch(inside(POLITE));
      await printed(run, "ready");
      await until(() => pidsIn(run.directory).length >= 2);
      const { signals, exit } = await bench.stop(run, 30_000);
      expect(new Set(signals.values())).toEqual(new Set(["SIGTERM"]));
      expect(fs.readFileSync(`${run.directory}/.note`, "utf8")).toBe("bye\n");
      expect(exit).toEqual({ code: 0, signal: null });
      await printed(run, "farewell");
    });

    spawning(
      "escalates on an agent that ignores SIGHUP and SIGTERM, and returns only once it is gone",
      async () => {
        const run = await bench.launch(STUBBORN);
        await printed(run, "ready");
        const pids = pidsIn(run.directory);
        const { signals, survivors } = await bench.stop(run);
        expect([pids.filter(isAlive), survivors]).toEqual([[], []]);
        expect(signals.size).toBeGreaterThan(0);
        expect([...signals.values()]).not.toContain("SIGTERM");
      },
    );

    onHosts.each([
      ["exit 137", { code: 137, signal: null }],
      ["kill -KILL $$", { code: null, signal: "SIGKILL" }],
    ])("tells `%s` from the other way to status 137", async (script, exit) => {
      expect((await ended(await bench.launch(sh(script)))).exit).toEqual(exit);
    });

    onHosts("passes on a variable whose name no shell would take", async () => {
      const run = await bench.launch([process.execPath, "-p", "'<' + process.env['odd.name'] + '>'"], {
        "odd.name": "kept",
      });
      expect(await printed(run, "<kept>")).toBe(true);
    });

    onHosts("refuses a missing directory or command, and names it", async () => {
      const launch = { command: SLEEPER, directory: bench.directory(), env: bench.env };
      await expect(bench.driver.validate({ ...launch, directory: "/no/such/place" })).rejects.toThrow(
        "/no/such/place",
      );
      await expect(bench.driver.validate({ ...launch, command: ["no-such-program"] })).rejects.toThrow(
        "no-such-program",
      );
    });

    onHosts("sends nothing when the stored pids belong to processes with other start times", async () => {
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
      expect((await bench.driver.freezer.freeze(stale)).held).toEqual([]);
      expect(isAlive(stranger)).toBe(true);
    });

    onHosts("lists the ports that an agent listens on", async () => {
      const script =
        "const s = net.createServer().listen(0, '127.0.0.1', () => console.log('port', s.address().port + '.')); setTimeout(process.exit, 120000)";
      const run = await bench.launch([process.execPath, "-e", script]);
      await printed(run, ".");
      const port = Number((await bench.driver.readScreen(run, 10)).match(/port (\d+)/)[1]);
      expect((await bench.driver.inspect(run)).processes.map(({ ports }) => ports)).toEqual([[port]]);
    });

    onHosts("still knows an agent whose wrapper was killed", async () => {
      const run = await bench.launch(STUBBORN);
      await printed(run, "ready");
      signal(run.handle.claim.leader.pid, "SIGKILL");
      await until(() => !isAlive(run.handle.claim.leader.pid));
      await expect.poll(async () => (await bench.observe(run)).state).toBe("alive");
      await bench.stop(run, null);
      expect(pidsIn(run.directory)).toEqual([]);
    });
  });
}
