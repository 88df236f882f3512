import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectClient, connectPostgres } from "@/db/postgres";
import { Curfew, isInGrace } from "../support/curfew";
import { newDatabase, query, replicaOn } from "../support/postgres";
import { isAlive, pidsIn, until } from "../support/processes";
import { SLEEPER, STUBBORN, sh } from "../support/programs";
import { type Host, startHost } from "../support/ssh";
import { startTestbed, type Testbed } from "../support/testbeds";

let bed: Testbed;
let host: Host;
beforeAll(async () => {
  [bed, host] = await Promise.all([startTestbed("postgres"), startHost()]);
});
afterAll(() => Promise.all([bed.down(), host.down()]));

const problemIn = async (curfew: Curfew) => (await curfew.cli("log", "verify")).integrity.problem;
const outcomesOf = async (curfew: Curfew, { id }) =>
  (await curfew.api(`/log?outcomesOnly=true&operation=${id}`)).events.map(({ outcome }) => outcome);

describe("two replicas on two machines, which share a host", () => {
  let url: string;
  let one: Curfew;
  let two: Curfew;
  beforeAll(async () => {
    url = await newDatabase(bed);
    [one, two] = ["one", "two"].map((machine) => replicaOn(url, machine, { grace: "3s" }));
    const backends = { host: host.settings(one) };
    for (const replica of [one, two]) await replica.configure({ backends }).start();
  });
  afterAll(async () => {
    await two.stop();
    await one.close();
    await two.close();
  });

  test("either serves every agent, its stream hears of the other's changes, and an agent gets no database address", async () => {
    const headers = { authorization: `Bearer ${one.token}` };
    const stream = (await fetch(`${two.url}/api/v1/events`, { headers })).body.pipeThrough(
      new TextDecoderStream(),
    );
    const script = sh('echo "<$CURFEW_DATABASE_URL>"; exec sleep 180');
    const agents = [await one.spawn("local", script), await two.spawn("far", script, { backend: "host" })];
    let heard = "";
    for await (const chunk of stream) {
      heard += chunk;
      if (heard.includes(agents[0].id)) break;
    }
    for (const agent of agents) {
      await two.untilPrinted(agent, "<>");
      await expect.poll(async () => (await two.agent(agent)).vitals.processCount).toBe(1);
      const { operations } = await two.cli("kill", agent.name, "--yes");
      expect([operations[0].status, pidsIn(agent.directory)]).toEqual(["succeeded", []]);
    }
    const refused = await fetch(`${one.url}/api/replica`, { method: "POST", headers });
    expect(refused.status).toBe(401);
  });

  test("writes on both at once leave one chain, and one of two namesakes", async () => {
    const add = (replica, name) => replica.api("/users", { name, role: "viewer" });
    const answers = await Promise.all(
      [...Array(10).keys()].flatMap((n) => [add(one, `p${n}`), add(two, `p${n}`)]),
    );
    expect(answers.filter(({ error }) => !error)).toHaveLength(10);
    expect([await problemIn(one), await problemIn(two)]).toEqual([null, null]);
  });

  test("of two replicas that add one workspace at once, one does, and either can remove it", async () => {
    const answers = await Promise.all(
      [one, two].map((replica) => replica.api("/workspaces", { name: "contested", createOnly: true })),
    );
    expect(answers.map(({ httpStatus }) => httpStatus).sort()).toEqual([200, 409]);
    expect((await two.api("DELETE /workspaces/contested")).workspace.name).toBe("contested");
    expect((await one.api("DELETE /workspaces/contested")).httpStatus).toBe(404);
  });

  test("a purge on one takes a task and a kept answer from both, and an error quotes no value", async () => {
    const agent = await one.spawn("reporter", SLEEPER);
    const report = (replica: Curfew, task: string) =>
      replica.api("/reports", { agent: agent.id, task, openTasks: [task] }, one.token, {
        "Idempotency-Key": task,
      });
    await report(one, "sk-task");
    await one.perform("force-kill", agent);
    expect((await two.api("/log/purge", { agent: agent.id, before: "now" })).purged.tasks).toBe(1);
    expect(await one.agent(agent)).toMatchObject({ task: null, openTasks: [] });
    expect((await report(two, "sk-task")).error.message).toContain("purged");

    await query(url, "alter table agents add constraint picky check (name <> 'sk-name')");
    await expect(one.spawn("sk-name", SLEEPER)).rejects.toThrow("unexpected");
    await until(() => one.output.includes("picky"));
    expect(one.output).not.toContain("sk-name");
  });

  test("a budget covers a tree that spans both, and either tells of its spend and conversation", async () => {
    const parent = await one.spawn("payer", SLEEPER, { budget: "$1" });
    const child = await two.spawn("spender", SLEEPER, { parent: parent.id, machine: "two" });
    await two.api("/reports", { agent: parent.id, usage: { costUsd: 0.6 } });
    await one.api("/reports", { agent: child.id, usage: { costUsd: 0.6 } });
    await expect.poll(() => two.phases([parent, child]), { timeout: 30_000 }).toEqual(["paused", "paused"]);
    for (const replica of [one, two]) {
      expect((await replica.api("/spend?by=day")).total.costUsd).toBeCloseTo(1.2);
      expect((await replica.api(`/agents/${child.id}/conversation`)).unavailable).toContain("no transcript");
      await expect(replica.request("unpause", child)).rejects.toThrow("over budget");
    }
    expect((await one.events(parent)).filter(({ type }) => type === "budget.reached")).toHaveLength(1);
    await one.perform("force-kill", parent);
  });

  test("the database restarts in the middle of a kill: nothing is lost, and neither replica restarts", async () => {
    const agent = await one.spawn("meanwhile", STUBBORN, { backend: "host" });
    await one.untilPrinted(agent, "ready");
    const operation = await two.request("kill", agent);
    await two.untilOperation(operation, isInGrace);
    await bed.run("crash");
    try {
      expect((await two.api("/agents")).error.code).toBe("UNAVAILABLE");
      await expect.poll(async () => (await fetch(`${one.url}/api/health`)).status).toBe(503);
    } finally {
      await bed.run("resume");
    }
    await until(async () => (await two.operation(operation))?.status === "succeeded");
    expect([pidsIn(agent.directory), await outcomesOf(two, operation), await problemIn(one)]).toEqual([
      [],
      ["succeeded"],
      null,
    ]);
  });

  test("either replica puts files back and prunes, on the other's machine and on the host, and keeps a last copy of a branch", async () => {
    const killed = async (replica: Curfew, name: string, backend: string) => {
      const cwd = replica.repository({ dirty: true });
      const { id } = await replica.spawn(name, SLEEPER, { cwd, backend, workspace: "pruned" });
      return { id, cwd, ...(await replica.perform("force-kill", { id })).receipt };
    };
    const gone = [
      await killed(one, "on one", "tmux"),
      await killed(two, "on two", "tmux"),
      await killed(one, "on host", "host"),
    ];
    const [branched, last] = [await killed(one, "branched", "host"), await killed(one, "last", "host")];
    await two.cli("rescue", branched.id, "--branch", "saved");
    fs.rmSync(last.cwd, { recursive: true });

    for (const replica of [one, two])
      for (const { id, cwd } of gone) {
        fs.rmSync(`${cwd}/new.txt`);
        expect((await replica.cli("rescue", id, "--restore")).restored.putBack).toBe(1);
      }
    const prune = ["prune", "--older-than", "0s", "--workspace", "pruned"];
    const { snapshots } = await one.cli(...prune, "--dry-run");
    expect((await two.cli(...prune, "--dry-run")).snapshots).toEqual(snapshots);
    expect(snapshots.map(({ kept }) => kept)).toEqual([
      ...[null, null, null],
      expect.stringContaining("made or moved refs/heads/saved"),
      expect.stringContaining("may be the only copy of a branch"),
    ]);

    // From the replica that does not hold the copy.
    const asked = gone[2].bundle.startsWith(one.home) ? two : one;
    expect((await asked.cli(...prune, "--yes")).pruned).toHaveLength(3);
    for (const { id, cwd } of gone) {
      expect(one.git(cwd, "for-each-ref", "refs/curfew")).toBe("");
      expect((await two.api(`/agents/${id}/rescue`)).pruned).not.toBeNull();
    }
    const copies = [gone[2], branched, last].map(
      ({ repository, bundle }) => [repository, bundle].filter(fs.existsSync).length,
    );
    expect([copies, await problemIn(one)]).toEqual([[0, 2, 2], null]);
  });

  test("the owner is killed in the middle of a batch: the other finishes it, and leaves the dead one's machine alone", async () => {
    const holder = "select machine from replicas where locks ? 'backend host' order by seen_at desc";
    const [{ machine }] = await until(async () => (await query(url, holder)).at(0) && query(url, holder));
    const [owner, other] = machine === "one" ? [one, two] : [two, one];
    const local = await owner.spawn("stays", SLEEPER);
    const copied = await owner.spawn("copied", SLEEPER, {
      backend: "host",
      cwd: owner.repository({ dirty: true }),
    });
    await owner.perform("force-kill", copied);
    const agents = [];
    for (let n = 0; n < 8; n++)
      agents.push(await other.spawn(`a${n}`, n % 2 ? STUBBORN : SLEEPER, { backend: "host" }));
    for (const agent of agents.filter((_, n) => n % 2)) await other.untilPrinted(agent, "ready");
    const { operations } = await other.as(other.token).ask("kill", agents);
    await other.untilOperation(
      operations.find(({ agentId }) => agentId === agents[1].id),
      isInGrace,
    );
    await owner.stop("SIGKILL");

    for (const operation of operations) {
      expect((await other.untilOperation(operation)).status).toBe("succeeded");
      expect(await outcomesOf(other, operation)).toEqual(["succeeded"]);
    }
    expect([agents.flatMap(({ directory }) => pidsIn(directory)), await problemIn(other)]).toEqual([
      [],
      null,
    ]);

    const [pid] = pidsIn(local.directory);
    const waiting = await other.perform("kill", local);
    expect(waiting.steps[1].blockedOn).toBe("backend");
    expect([waiting.status, isAlive(pid), (await other.agent(local)).activity]).toEqual([
      "blocked",
      true,
      "unknown",
    ]);
    await owner.start();
    await other.untilOperation(waiting, ({ status }) => status === "succeeded");
    expect(isAlive(pid)).toBe(false);
    expect((await other.api(`/agents/${copied.id}/rescue`)).diff.patch).toContain("+new");
    expect((await other.run(["rescue", copied.id, "--patch"])).stdout).toContain("+new");
  });
});

test("a backup carries a running fleet from the embedded database to an empty PostgreSQL, and to no other", async () => {
  const [curfew, url] = [await new Curfew().start(), await newDatabase(bed)];
  try {
    const [ended, live] = [await curfew.spawn("ended", SLEEPER), await curfew.spawn("live", SLEEPER)];
    await curfew.perform("kill", ended);
    const file = `${curfew.root}/backup.gz`;
    await curfew.cli("backup", file);
    const before = await curfew.events(ended);
    await curfew.stop();

    curfew.env.CURFEW_DATABASE_URL = url;
    expect((await curfew.cli("restore", file)).status).toBe(0);
    expect((await curfew.cli("restore", file)).error.message).toContain("not empty");
    await curfew.start();
    expect([await curfew.events(ended), await problemIn(curfew)]).toEqual([before, null]);
    expect((await curfew.api("/log?search=ended")).events.length).toBeGreaterThan(0);
    expect([(await curfew.perform("kill", live)).status, pidsIn(live.directory)]).toEqual(["succeeded", []]);
    await expect(query(url, "delete from events")).rejects.toThrow("append-only");
    await curfew.stop();

    await query(url, "insert into drizzle.__drizzle_migrations (hash) values ('later')");
    await expect(curfew.start()).rejects.toThrow("newer Curfew");
  } finally {
    await curfew.close();
  }
});

test("sslmode means what it means to libpq, for the pool and for a single connection", async () => {
  const url = await newDatabase(bed);
  const data = `${bed.state}/server/data`;
  for (const name of ["server", "stranger"]) {
    const files = ["-keyout", `${data}/${name}.key`, "-out", `${data}/${name}.crt`];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=elsewhere", ...files],
      { stdio: "pipe" },
    );
  }
  fs.chownSync(`${data}/server.key`, fs.statSync(data).uid, fs.statSync(data).gid);
  const isEncrypted = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
  const word = (rows) => (rows[0].ssl ? "encrypted" : "plain");
  const ways = [
    async (target) => {
      const { db, close } = connectPostgres(target);
      return word((await db.execute(isEncrypted).finally(close)).rows);
    },
    async (target) => {
      const client = await connectClient(target, (opening) => opening.on("error", () => {}));
      return word((await client.query(isEncrypted).finally(() => client.end())).rows);
    },
    async (target) =>
      word([{ ssl: execFileSync("psql", ["-XAtc", isEncrypted, target], { stdio: "pipe" }).includes("t") }]),
  ];
  const expectAll = async (expected: Record<string, string>) => {
    for (const [search, outcome] of Object.entries(expected)) {
      const outcomes = await Promise.all(ways.map((way) => way(`${url}?${search}`).catch(() => "refused")));
      expect([search, ...outcomes]).toEqual([search, outcome, outcome, outcome]);
    }
  };
  await expectAll({ "sslmode=prefer": "plain", "sslmode=require": "refused", "sslmode=misspelt": "refused" });

  await query(url, "alter system set ssl = on");
  await query(url, "select pg_reload_conf()");
  await until(async () => (await query(url, "show ssl"))[0].ssl === "on");
  const [own, other] = ["server", "stranger"].map((name) => `sslrootcert=${data}/${name}.crt`);
  await expectAll({
    "": "encrypted",
    "sslmode=disable": "plain",
    "sslmode=allow": "plain",
    "sslmode=require": "encrypted",
    [`sslmode=require&${other}`]: "refused",
    [`sslmode=verify-ca&${own}`]: "encrypted",
    "sslmode=verify-ca": "refused",
    [`sslmode=verify-full&${own}`]: "refused",
  });
});
