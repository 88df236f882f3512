import { afterAll, beforeAll, describe, expect, test } from "vitest";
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
