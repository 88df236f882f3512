import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { conformance } from "../support/conformance";
import { Curfew } from "../support/curfew";
import { composeLabels, dockerOf } from "../support/docker";
import { DriverBench } from "../support/drivers";
import { pidsIn, signal, until } from "../support/processes";
import { DIRTY_CLONE, SLEEPER, sh } from "../support/programs";
import { startTestbed, type Testbed } from "../support/testbeds";

let bed: Testbed;
let docker: ReturnType<typeof dockerOf>;
beforeAll(async () => {
  bed = await startTestbed("docker");
  docker = dockerOf(bed);
});
afterEach(() => docker.clear());
afterAll(() => bed.down());

const settings = () => ({
  driver: "docker",
  host: bed.env.DOCKER_HOST,
  image: bed.env.TESTBED_IMAGE,
  network: "none",
});

conformance("the docker driver", "container", () => new DriverBench("docker", {}, settings()));

test("the current Docker context names the engine, and a container is not taken for gone on another", async () => {
  const bench = new DriverBench("docker", { DOCKER_HOST: "", DOCKER_CONTEXT: "", DOCKER_CONFIG: "" });
  const folder = `${bench.env.HOME}/.docker`;
  const use = (name) => fs.writeFileSync(`${folder}/config.json`, JSON.stringify({ currentContext: name }));
  // An engine that has no containers.
  const empty = http.createServer(({ url }, response) => {
    response.statusCode = /version|containers\/json/.test(url) ? 200 : 404;
    response.end(url.includes("version") ? '{"ApiVersion":"1.47"}' : "[]");
  });
  await once(empty.listen(`${bench.root}/empty.sock`), "listening");
  for (const [Name, Host] of Object.entries({
    colima: bed.env.DOCKER_HOST,
    other: `unix://${bench.root}/empty.sock`,
  })) {
    const meta = `${folder}/contexts/meta/${createHash("sha256").update(Name).digest("hex")}`;
    fs.mkdirSync(meta, { recursive: true });
    fs.writeFileSync(`${meta}/meta.json`, JSON.stringify({ Name, Endpoints: { docker: { Host } } }));
  }
  try {
    use("colima");
    bench.restart({ ...settings(), host: undefined });
    expect((await bench.driver.health()).detail).toContain("context colima");
    const run = await bench.launch(SLEEPER);
    use("other");
    expect((await bench.observe(run)).state).toBe("alive");

    bench.restart();
    expect(await bench.observe(run)).toMatchObject({
      state: "unknown",
      cause: expect.stringContaining("now uses"),
    });
    await expect(bench.stop(run)).rejects.toThrow("now uses");
    use("misspelt");
    bench.restart();
    await expect(bench.driver.health()).rejects.toThrow("context misspelt (there is none of that name)");
    bench.restart({ ...settings(), host: undefined, context: "colima" });
    expect((await bench.observe(run)).state).toBe("alive");
  } finally {
    empty.close();
    await bench.close();
  }
});

describe("with an engine that is found through DOCKER_HOST", () => {
  let curfew: Curfew;
  beforeAll(async () => {
    curfew = new Curfew();
    curfew.env.DOCKER_HOST = bed.env.DOCKER_HOST;
    await curfew.start();
  });
  afterAll(() => curfew.close());

  const inContainer = (name, command, fields = {}) =>
    curfew.spawn(name, command, { image: bed.env.TESTBED_IMAGE, ...fields });

  test("an agent is spawned from an image, told, paused, hibernated, woken with a new token, and killed with its work kept", async () => {
    const cwd = curfew.repository({ dirty: true });
    const script = 'echo "token $CURFEW_TOKEN."; while printf "> "; read line; do echo "heard $line"; done';
    const { agent } = await curfew.cli(
      "spawn",
      "boxed",
      "--image",
      bed.env.TESTBED_IMAGE,
      "--cwd",
      cwd,
      "--",
      ...sh(script),
    );
    const token = async () =>
      (await until(async () => [...(await curfew.screen(agent)).matchAll(/token (\S+)\./g)].at(-1)))[1];
    const first = await token();
    const { Config } = await docker.client.getContainer(`curfew-${agent.id}`).inspect();
    expect([
      agent.backend,
      JSON.stringify(Config).includes(first),
      Config.Env.some((entry) => entry.startsWith("TMUX_TMPDIR")),
    ]).toEqual(["docker", false, false]);

    expect((await curfew.cli("tell", "boxed", "hello")).messages[0].status).toBe("delivered");
    await curfew.untilPrinted(agent, "heard hello");
    await curfew.perform("pause", agent);
    expect((await docker.client.listContainers())[0].State).toBe("paused");
    await curfew.perform("unpause", agent);

    await curfew.perform("hibernate", agent);
    expect([await docker.running(), await docker.all()]).toEqual([[], [`curfew-${agent.id}`]]);
    expect((await curfew.perform("wake", agent)).status).toBe("succeeded");
    await expect
      .poll(async () => (await curfew.api("/me", undefined, await token())).actor?.id)
      .toBe(agent.id);

    const blocked = await curfew.perform("kill", agent);
    expect(blocked.steps[1]).toMatchObject({ blockedOn: "work", detail: expect.stringContaining("new.txt") });
    await curfew.api(`/operations/${blocked.id}/continue`, {});
    const { status, receipt } = await curfew.untilOperation(blocked);
    expect([status, pidsIn(cwd), await docker.all(), receipt.containers[0].name]).toEqual([
      "succeeded",
      [],
      [],
      `curfew-${agent.id}`,
    ]);
    expect(curfew.git(cwd, "show", `${receipt.rescueRef}:new.txt`)).toBe("new");

    fs.rmSync(`${cwd}/new.txt`);
    expect((await curfew.cli("rescue", agent.id, "--restore")).restored.putBack).toBe(1);
    const listed = async () =>
      (await curfew.api("/snapshots?olderThan=0s")).snapshots.filter(({ agentId }) => agentId === agent.id);
    expect((await listed()).at(-1)).toMatchObject({ ref: receipt.rescueRef, places: [cwd], kept: null });

    // What a container writes into its repository must not lead Curfew to the rest of this machine.
    fs.writeFileSync(`${cwd}/.git/objects/info/alternates`, `${curfew.repository()}/.git/objects\n`);
    expect((await curfew.api(`/agents/${agent.id}/work`)).work.cause).toContain("borrows");
    expect((await curfew.api(`/agents/${agent.id}/rescue`)).trouble).toContain("borrows");
    expect((await curfew.cli("rescue", agent.id, "--restore")).error.message).toContain("borrows");
    expect(await listed()).toEqual([]);
  });

  test("an agent in a container cannot reach this machine through a child", async () => {
    const agent = await inContainer("parent", sh('echo "token $CURFEW_TOKEN."; exec sleep 180'));
    const [, token] = await until(async () => (await curfew.screen(agent)).match(/token (\S+)\./));
    const child = (fields) =>
      curfew.api("/agents", { name: "child", command: SLEEPER, cwd: agent.directory, ...fields }, token);
    for (const fields of [{ cwd: curfew.root }, { backend: "process" }, { image: "other" }])
      expect((await child(fields)).error.code).toBe("PERMISSION_DENIED");
    expect((await child({})).agent).toMatchObject({ backend: "docker", parentId: agent.id });
    await curfew.perform("force-kill", agent);
    expect(await docker.running()).toEqual([]);
  });

  test("a missing image is named, and leaves nothing behind", async () => {
    await expect(inContainer("nowhere", SLEEPER, { image: "127.0.0.1:9/none:1" })).rejects.toThrow(
      "127.0.0.1:9/none:1 could not be pulled",
    );
    expect(await docker.all()).toEqual([]);
  });

  test("adopt --all takes the labelled container alone; it holds the only copy of its work, so a kill keeps it, and it stays stopped", async () => {
    await docker.run("database");
    const own = await docker.run("worker", {
      Cmd: sh(DIRTY_CLONE),
      WorkingDir: "/work",
      Labels: { "curfew.adopt": "true", "curfew.issue": "ISSUE-7" },
      HostConfig: { RestartPolicy: { Name: "always" } },
    });
    const { agents } = await curfew.cli("adopt", "--all");
    expect(agents).toMatchObject([{ name: "worker", issue: "ISSUE-7", directory: "/work" }]);
    await curfew.untilPrinted(agents[0], "ready");
    expect((await curfew.api(`/agents/${agents[0].id}/work`)).work).toMatchObject({
      fileCount: 2,
      branch: "main",
    });

    const { status, receipt } = await curfew.perform("force-kill", agents[0]);
    expect([status, receipt.place, await docker.running()]).toEqual([
      "succeeded",
      expect.stringContaining("kept"),
      ["database"],
    ]);
    expect((await own.inspect()).HostConfig.RestartPolicy.Name).toBe("no");
    expect((await curfew.api(`/agents/${agents[0].id}/rescue`)).diff.patch).toContain("+new");
  });

  test("one started with --rm cannot be hibernated, and is not killed until its work is copied or a person accepts the loss", async () => {
    await docker.run("fleeting", {
      Cmd: sh("mkdir .git; echo ready; exec sleep 180"),
      WorkingDir: "/work",
      HostConfig: { AutoRemove: true },
    });
    const agent = await curfew.adopt("fleeting");
    await curfew.untilPrinted(agent, "ready");
    await expect(curfew.request("hibernate", agent)).rejects.toThrow("--rm");
    const blocked = await curfew.perform("force-kill", agent);
    expect([blocked.steps[1].blockedOn, await docker.running()]).toEqual(["loss", ["fleeting"]]);
    await curfew.api(`/operations/${blocked.id}/continue`, {});
    expect((await curfew.untilOperation(blocked)).status).toBe("succeeded");
    await expect.poll(docker.all).toEqual([]);
  });

  test("an agent started containers and was force-killed: those are stopped, and others and all volumes are untouched", async () => {
    const agent = await curfew.spawn("local", sh('echo "$COMPOSE_PROJECT_NAME."; exec sleep 180'));
    const [, project] = await until(async () => (await curfew.screen(agent)).match(/(\S+)\./));
    await docker.run("labelled", {
      Labels: { "curfew.agent": agent.id },
      HostConfig: { Binds: ["data:/data"], RestartPolicy: { Name: "always" } },
    });
    await docker.run("composed", {
      Labels: composeLabels(project, agent.directory),
      Volumes: { "/anonymous": {} },
    });
    await docker.run("fleeting", {
      Labels: { "curfew.agent": agent.id },
      Volumes: { "/anonymous": {} },
      HostConfig: { AutoRemove: true },
    });
    await docker.run("users-own", { Labels: composeLabels("mine", agent.directory) });
    await docker.run("stranger", { Labels: { "curfew.agent": `${agent.id}0` } });
    const volumes = async () => (await docker.client.listVolumes()).Volumes.map(({ Name }) => Name).sort();
    const before = await volumes();

    const { impact } = await curfew.cli("kill", "local", "--force", "--dry-run");
    expect(
      Object.fromEntries(impact.agents[0].containers.map(({ name, standing }) => [name, standing])),
    ).toEqual({
      labelled: "proven",
      composed: "proven",
      fleeting: "proven",
      "users-own": "offered",
    });
    const { status, receipt } = await curfew.perform("force-kill", agent);
    expect([status, receipt.containers.map(({ name }) => name).sort()]).toEqual([
      "succeeded",
      ["composed", "fleeting", "labelled"],
    ]);
    expect([await docker.running(), await volumes()]).toEqual([["stranger", "users-own"], before]);
    expect((await docker.client.getContainer("labelled").inspect()).HostConfig.RestartPolicy.Name).toBe(
      "unless-stopped",
    );
  });

  test("a stack that another live agent shares is spared even when ticked, and one that a hibernate stopped comes back", async () => {
    const first = await curfew.spawn("first", SLEEPER);
    const second = await curfew.spawn("second", SLEEPER, { cwd: first.directory });
    const { id } = await docker.run("stack", {
      Labels: composeLabels(`curfew-${first.id}`, first.directory),
    });
    const { receipt } = await curfew.perform("kill", first, { containers: [id] });
    expect([receipt.warnings, await docker.running()]).toEqual([
      ["The container stack was spared, because second shares it."],
      ["stack"],
    ]);

    await docker.run("one-way", { Labels: { "curfew.agent": second.id }, HostConfig: { AutoRemove: true } });
    await curfew.perform("hibernate", second, { containers: [id] });
    expect(await docker.running()).toEqual(["one-way"]);
    await curfew.perform("wake", second);
    expect(await docker.running()).toEqual(["one-way", "stack"]);
  });

  test("an agent wakes with its containers however many stops lay between, and one that would not start is tried again", async () => {
    const agent = await curfew.spawn("often-stopped", SLEEPER);
    const [Labels, bound] = [{ "curfew.agent": agent.id }, curfew.directory()];
    await docker.run("steady", { Labels });
    await docker.run("fussy", {
      Labels,
      HostConfig: { Mounts: [{ Type: "bind", Source: bound, Target: "/data" }] },
    });
    await curfew.perform("pause", agent, { stop: true });
    for (const verb of ["hibernate", "unpause"]) await curfew.perform(verb, agent);
    expect(await docker.running()).toEqual([]);
    fs.rmdirSync(bound);
    const { receipt } = await curfew.perform("wake", agent);
    expect([await docker.running(), receipt.warnings]).toEqual([
      ["steady"],
      [expect.stringContaining("fussy")],
    ]);

    fs.mkdirSync(bound);
    for (const verb of ["hibernate", "wake"]) await curfew.perform(verb, agent);
    expect(await docker.running()).toEqual(["fussy", "steady"]);
  });

  test("while the engine hangs its agents are unknown, a kill waits, and other backends go on", async () => {
    const [boxed, local] = [await inContainer("cut-off", SLEEPER), await curfew.spawn("beside", SLEEPER)];
    signal(bed.pidOf("dockerd"), "SIGSTOP");
    let operation = {};
    try {
      await expect
        .poll(async () => (await curfew.agent(boxed)).vitals.trouble)
        .toContain("cannot be reached");
      const beside = await curfew.perform("force-kill", local);
      expect([beside.status, beside.summary]).toEqual([
        "succeeded",
        expect.stringContaining("could not be checked"),
      ]);
      operation = await curfew.perform("force-kill", boxed);
      expect(operation.steps[1]).toMatchObject({
        blockedOn: "backend",
        detail: expect.stringContaining("UNAVAILABLE"),
      });
      expect(await curfew.agent(boxed)).toMatchObject({ phase: "running", activity: "unknown" });
    } finally {
      signal(bed.pidOf("dockerd"), "SIGCONT");
    }
    await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
    expect([pidsIn(boxed.directory), fs.existsSync(boxed.directory)]).toEqual([[], true]);
  });
});
