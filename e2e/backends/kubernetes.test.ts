import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { conformance } from "../support/conformance";
import { Curfew } from "../support/curfew";
import { DriverBench } from "../support/drivers";
import { type Cluster, startCluster } from "../support/kubernetes";
import { pidsIn, signal, until } from "../support/processes";
import { DIRTY_CLONE, SLEEPER, sh } from "../support/programs";
import { ROOT } from "../support/sandbox";

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster.down());

conformance("the kubernetes driver", "container", () => {
  const bench = new DriverBench("process");
  bench.use("cluster", cluster.settings(bench.work));
  return bench;
});

test("the API server accepts the manifests, and the role reaches no further than its namespace", () => {
  expect(cluster.run(["apply", "--dry-run=server", "-f", `${ROOT}/deploy/kubernetes/curfew.yaml`])).toContain(
    "statefulset.apps/curfew",
  );
  const asCurfew =
    (...args) =>
    () =>
      cluster.run(["--as", "system:serviceaccount:curfew:curfew", ...args]);
  expect(asCurfew("-n", "agents", "get", "secrets")).toThrow("Forbidden");
  expect(asCurfew("-n", "curfew", "get", "pods")).toThrow("Forbidden");
});

describe("with a credential plugin", () => {
  /** `script` gets the cluster's token as $token, and prints the token to use. */
  function benchWith(script: string) {
    const bench = new DriverBench("process");
    const given = fs.readFileSync(cluster.settings().kubeconfig, "utf8");
    const [line, token] = given.match(/token: "(.*)"/);
    const runs = `${bench.root}/runs`;
    const status = `{"status":{"token":"%s"}}`;
    bench.program(
      "plugin",
      `echo "$KUBERNETES_EXEC_INFO" >>${runs}; token=${token}; ${script}; printf '${status}' $token`,
    );
    const kubeconfig = `${bench.root}/kubeconfig`;
    const plugin = { apiVersion: "client.authentication.k8s.io/v1", command: "./bin/plugin" };
    fs.writeFileSync(kubeconfig, given.replace(line, `exec: ${JSON.stringify(plugin)}`));
    bench.use("cluster", { ...cluster.settings(bench.work), kubeconfig });
    onTestFinished(() => bench.close());
    return { bench, runs: () => fs.readFileSync(runs, "utf8").trim().split("\n") };
  }

  test("a slow one connects, and is run once for all calls", async () => {
    const { bench, runs } = benchWith("sleep 6");
    const answers = await Promise.all([1, 2, 3].map(() => bench.driver.health()));
    expect(answers.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
    const run = await bench.launch(sh("echo ready; exec sleep 180"));
    await expect.poll(() => bench.driver.readScreen(run, 10)).toContain("ready");
    await bench.stop(run, null);
    await bench.driver.release(run);
    expect(runs()).toEqual([expect.stringContaining('"interactive":false')]);
  });

  test("its failure is shown, and it is run again after that or a refusal, but not for each call", async () => {
    const count = "$(wc -l <$(dirname $0)/../runs)";
    const { bench, runs } = benchWith(
      `case ${count} in 1) echo sign in first >&2; exit 1;; 2) token=stale;; esac`,
    );
    const causes: string[] = [];
    await until(() => bench.driver.health().catch((error) => void causes.push(error.message)));
    expect(causes.join()).toMatch(/sign in first.*refused/s);
    expect([runs().length, causes.length > 3]).toEqual([3, true]);
  });
});

describe("with a server", () => {
  let curfew: Curfew;
  beforeAll(async () => {
    curfew = new Curfew();
    await curfew.configure({ backends: { cluster: cluster.settings(curfew.work) } }).start();
  });
  afterAll(() => curfew.close());

  const inPod = (name, command, fields = {}) =>
    curfew.spawn(name, command, { backend: "cluster", ...fields });
  const podOf = ({ id }) => cluster.kubectl("get", "pods", "-l", `curfew.agent=${id}`, "-o", "name");
  const jobOf = ({ id }) => cluster.kubectl("get", "jobs", "-l", `curfew.agent=${id}`, "-o", "yaml");
  const labels = { "curfew.adopt": "true" };
  const job = (name, directory) => ({
    ...{ apiVersion: "batch/v1", kind: "Job", metadata: { name, labels } },
    spec: { template: { spec: { ...cluster.podSpec(SLEEPER, directory), restartPolicy: "Never" } } },
  });
  const adoptOnceRunning = async (name, directory) => {
    await until(() => pidsIn(directory).length > 0);
    await until(async () => (await curfew.cli("adopt")).sessions.some((one) => one.name === name));
    return curfew.adopt(name);
  };

  test("work on a Pod's own disk blocks a kill, is named as a loss, puts any stop under kill's rule, and is copied out before the Pod goes", async () => {
    const agent = await inPod("fleeting", sh(DIRTY_CLONE), { cwd: "/own", env: { KEY: "sk-secret" } });
    await curfew.untilPrinted(agent, "ready");
    expect(jobOf(agent)).not.toContain("sk-secret");
    const { impact } = await curfew.cli("kill", "fleeting", "--dry-run");
    expect(JSON.stringify(impact.agents[0].loss)).toContain("destroys its Pod and its disk");

    const omar = await curfew.person("omar", "operator");
    for (const verb of ["pause", "hibernate"]) {
      const { operations } = await omar.ask(verb, [agent]);
      expect(operations[0].status).toBe("awaiting-approval");
      await omar.api(`/operations/${operations[0].id}/cancel`, {});
    }

    const blocked = await curfew.perform("kill", agent);
    expect(blocked.steps[1]).toMatchObject({ blockedOn: "work", detail: expect.stringContaining("new.txt") });
    await curfew.api(`/operations/${blocked.id}/continue`, {});
    const { status, receipt } = await curfew.untilOperation(blocked);
    expect([status, receipt.containers.length, pidsIn("/own")]).toEqual(["succeeded", 1, []]);
    expect((await curfew.api(`/agents/${agent.id}/rescue`)).diff.patch).toContain("+new");
    await expect
      .poll(() => [podOf(agent), cluster.names("secrets").filter((name) => name.includes(agent.id.slice(3)))])
      .toEqual(["", []]);
  });

  test("Pause all names a Pod whose disk it would destroy and leaves it running, until that loss is accepted", async () => {
    const [own, kept] = await Promise.all([
      inPod("own-disk", sh(DIRTY_CLONE), { cwd: "/braked" }),
      inPod("on-volume", SLEEPER),
    ]);
    await curfew.untilPrinted(own, "ready");
    const { stdout } = await curfew.run(["pause-all"]);
    expect(stdout).toMatch(/Spared own-disk.*destroys its Pod and its disk.*--accept-loss/s);
    const { spared } = await curfew.api("/fleet/pause", { acceptLoss: [kept.id] });
    expect(spared).toMatchObject([{ id: own.id, loss: expect.stringContaining("disk") }]);
    expect([await curfew.phases([own, kept]), pidsIn("/braked").length]).toEqual([["running", "paused"], 1]);

    expect(await curfew.cli("pause-all", "--accept-loss")).toMatchObject({ status: 0, spared: [] });
    expect([await curfew.phases([own]), pidsIn("/braked")]).toEqual([["paused"], []]);
    expect((await curfew.api(`/agents/${own.id}/rescue`)).diff.patch).toContain("+new");
    await curfew.cli("unpause-all", "--keep-paused");
    await Promise.all([own, kept].map((agent) => curfew.perform("force-kill", agent)));
  });

  test("spawned and adopted Pods are marked against eviction, and the budget that ships refuses one", async () => {
    const directory = curfew.directory();
    cluster.create(job("marked", directory));
    const [spawned, adopted] = await Promise.all([
      inPod("staying", SLEEPER),
      adoptOnceRunning("marked", directory),
    ]);
    const [pod, adoptedPod] = [`curfew.agent=${spawned.id}`, "job-name=marked"].map(
      (label) => JSON.parse(cluster.kubectl("get", "pods", "-l", label, "-o", "json")).items[0],
    );
    for (const { metadata } of [pod, adoptedPod])
      expect(metadata.annotations).toMatchObject({
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
        "karpenter.sh/do-not-disrupt": "true",
      });
    expect(pod.spec.tolerations.map(({ tolerationSeconds }) => tolerationSeconds)).toEqual([
      undefined,
      undefined,
    ]);

    const { name } = pod.metadata;
    const eviction = JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
    cluster.run(["apply", "-f", `${ROOT}/deploy/kubernetes/disruption-budget.yaml`]);
    await until(() => cluster.kubectl("get", "pdb", "-o", "yaml").includes("observedGeneration"));
    expect(() =>
      cluster.run(
        ["create", "--raw", `/api/v1/namespaces/agents/pods/${name}/eviction`, "-f", "-"],
        eviction,
      ),
    ).toThrow("disruption budget");
    const kills = await Promise.all([spawned, adopted].map((agent) => curfew.perform("force-kill", agent)));
    expect(kills.map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
  });

  test("an agent is told things, and pause and hibernate suspend its Job", async () => {
    const agent = await inPod("talker", sh('while printf "> "; read line; do echo "heard $line"; done'));
    expect((await curfew.cli("tell", "talker", "hello")).messages[0].status).toBe("delivered");
    await curfew.untilPrinted(agent, "heard hello");
    for (const [stop, undo] of [
      ["pause", "unpause"],
      ["hibernate", "wake"],
    ]) {
      expect([(await curfew.perform(stop, agent)).status, pidsIn(agent.directory)]).toEqual([
        "succeeded",
        [],
      ]);
      expect(jobOf(agent)).toContain("suspend: true");
      expect((await curfew.perform(undo, agent)).status).toBe("succeeded");
      await until(() => pidsIn(agent.directory).length > 0);
    }
    expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  });

  test("killing an adopted Pod ends its Deployment, so nothing replaces it; an unlabelled Pod is not offered", async () => {
    const [directory, other] = [curfew.directory(), curfew.directory()];
    const selector = { ...labels, app: "worker" };
    cluster.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "database" },
      spec: cluster.podSpec(SLEEPER, other),
    });
    cluster.create({
      ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "worker" } },
      spec: {
        selector: { matchLabels: selector },
        // A force kill must not wait for this.
        template: {
          metadata: { labels: selector },
          spec: { ...cluster.podSpec(SLEEPER, directory), terminationGracePeriodSeconds: 120 },
        },
      },
    });
    await until(() => pidsIn(other).length > 0);
    const agent = await adoptOnceRunning("worker", directory);
    expect((await curfew.cli("adopt")).sessions).toEqual([]);
    await expect(curfew.request("hibernate", agent)).rejects.toThrow("Only a Job");

    expect([(await curfew.perform("force-kill", agent)).status, pidsIn(directory)]).toEqual([
      "succeeded",
      [],
    ]);
    await expect
      .poll(() => cluster.kubectl("get", "deploy,rs,pods", "-l", "app=worker", "-o", "name"))
      .toBe("");
    expect([cluster.names("deployments"), pidsIn(other).length]).toEqual([[], 1]);
    const made = cluster.kubectl("get", "events", "--field-selector", "reason=SuccessfulCreate");
    expect(made.match(/Created pod: worker-/g)).toHaveLength(1);
  });

  test("a Job that has taken an agent's name is not hit", async () => {
    const [first, second] = [curfew.directory(), curfew.directory()];
    cluster.create(job("namesake", first));
    const agent = await adoptOnceRunning("namesake", first);
    await curfew.perform("hibernate", agent);
    cluster.kubectl("delete", "job", "namesake");
    cluster.create(job("namesake", second));
    await until(() => pidsIn(second).length > 0);

    expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
    expect([cluster.names("jobs").includes("job.batch/namesake"), pidsIn(second).length]).toEqual([true, 1]);
  });

  test("while the watch is cut an agent is unknown, and a death that happened meanwhile is seen afterwards", async () => {
    const agent = await inPod("watched", sh("for n in $(seq 900); do [ -e go ] && exit 7; sleep 0.2; done"));
    cluster.relay.cut();
    try {
      await expect
        .poll(async () => (await curfew.agent(agent)).vitals.trouble)
        .toContain("cannot be reached");
      cluster.kubectl("exec", podOf(agent), "--", "touch", "go");
      await until(() => jobOf(agent).includes("failed: 1"));
      expect(await curfew.agent(agent)).toMatchObject({ phase: "running", activity: "unknown" });
    } finally {
      cluster.relay.mend();
    }
    await expect.poll(() => curfew.agent(agent)).toMatchObject({ phase: "exited", exit: { code: 7 } });
  });

  test("while the node is silent, neither a deleted Job nor a force-deleted Pod is taken for a death", async () => {
    const [killed, forced] = await Promise.all([inPod("killed", SLEEPER), inPod("forced", SLEEPER)]);
    signal(cluster.kubeletPid, "SIGSTOP");
    let operation = {};
    try {
      operation = await curfew.request("force-kill", killed);
      cluster.kubectl("delete", podOf(forced), "--force", "--grace-period=0", "--wait=false");
      await expect.poll(async () => (await curfew.agent(forced)).vitals.trouble).toContain("may still run");
      const { steps } = await curfew.untilOperation(operation);
      expect(steps.find(({ status }) => status === "blocked").detail).toContain("has not said");
      expect(await curfew.phases([killed, forced])).toEqual(["running", "running"]);
      expect([killed, forced].map(({ directory }) => pidsIn(directory).length)).toEqual([1, 1]);
    } finally {
      signal(cluster.kubeletPid, "SIGCONT");
    }
    await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
    expect(pidsIn(killed.directory)).toEqual([]);
  });
});
