import fs from "node:fs";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test } from "vitest";
import { openDatabase } from "../../db/open";
import { Curfew } from "../support/curfew";
import { appendLives } from "../support/made-up-log";
import { pidsIn, until } from "../support/processes";
import { looping, PARROT, SLEEPER, sh } from "../support/programs";
import { ROOT } from "../support/sandbox";

let curfew: Curfew;
afterEach(() => curfew.close());

test.each(["tmux", "process"])(
  "on %s, an agent that prints without end keeps a bounded screen and is killed",
  async (backend) => {
    curfew = await new Curfew().start();
    const line = "x".repeat(backend === "tmux" ? 100 : 100_000);
    const agent = await curfew.spawn(
      "chatty",
      looping(`yes ${line} | head -c 20000000; echo >>"$PWD.count"`),
      { backend },
    );
    await until(() => fs.existsSync(`${agent.directory}.count`), 60_000);
    const { vitals } = await curfew.untilActivity(agent, "working");
    expect(vitals.lastOutput.length).toBeLessThanOrEqual(300);
    const run = `${curfew.home}/runs/${agent.runId}`;
    const sizes = fs
      .readdirSync(run)
      .map((name) => fs.statSync(`${run}/${name}`, { throwIfNoEntry: false })?.size ?? 0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(13 * 2 ** 20);

    expect([(await curfew.perform("force-kill", agent)).status, pidsIn(agent.directory)]).toEqual([
      "succeeded",
      [],
    ]);
    const saved = await curfew.screen(agent);
    expect([saved.includes("xxxx"), saved.length <= 1e6]).toEqual([true, true]);
  },
);

test("an agent that repeats one line, or works only through short-lived children, is not called idle", async () => {
  curfew = await new Curfew().start();
  const parrot = await curfew.spawn("parrot", PARROT);
  const silent = await curfew.spawn("silent", sh("echo ready; sleep 180"));
  await curfew.untilActivity(silent, "idle");
  await expect
    .poll(async () => (await curfew.agent(parrot)).vitals.evidence, { timeout: 30_000 })
    .toMatch(/sign of life in the last/);

  const builder = await curfew.spawn("builder", looping("head -c 20000000 /dev/zero | md5sum >/dev/null"));
  await until(async () => {
    const { activity, vitals } = await curfew.agent(builder);
    return activity === "working" && vitals.evidence === "It is using the processor.";
  }, 60_000);
});

test("a reader that stops reading holds up nobody, is not written to without end, and then misses nothing", async () => {
  curfew = new Curfew();
  const { write, close } = await openDatabase({
    directory: `${curfew.home}/database`,
    packageRoot: ROOT,
  });
  await appendLives({ write }, 0, 2500).finally(close);
  await curfew.start();
  const agent = await curfew.spawn("victim", SLEEPER);
  const socket = net.connect(Number(new URL(curfew.url).port), "127.0.0.1").pause();
  socket.write(
    `GET /api/v1/events HTTP/1.0\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${curfew.token}\r\nLast-Event-ID: 0\r\n\r\n`,
  );

  const unsent = async () => Number((await curfew.metrics()).match(/^curfew_stream_events_behind (\d+)/m)[1]);
  const stalled = await until(async () => {
    const before = await unsent();
    await sleep(1000);
    return before === (await unsent()) && before;
  });
  expect(stalled).toBeGreaterThan(5000);
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");

  const last = (await curfew.events(agent)).at(-1).seq;
  let text = "";
  socket.on("data", (chunk) => (text += chunk)).resume();
  await until(() => text.slice(-20_000).includes(`id: ${last}\n`), 60_000);
  socket.destroy();
  expect(text.match(/^id: \d+$/gm)).toEqual(Array.from({ length: last }, (_, n) => `id: ${n + 1}`));
});
