import { afterAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { AbsentDriver } from "./absent-driver";
import { capabilitiesOf, whyUnfreezable } from "./capability-checks";
import { createBackends } from "./create";
import { backendsSchema } from "./registry";
import { isUnreachable, Unreachable } from "./unreachable";

// Making a driver connects to nothing.
const box = new Sandbox();
const options = {
  homeRoot: box.home,
  packageRoot: ROOT,
  ...new Harnesses().knownClis(),
  discoverWithin: [box.root],
};
const backends = createBackends(
  options,
  backendsSchema.parse({
    kubernetes: { driver: "kubernetes", namespaces: ["agents"] },
    ssh: { driver: "ssh", host: "127.0.0.1" },
  }),
);
afterAll(() => box.close());

const run = { agentId: "ag_1", runId: "run_1", handle: null };

test("each driver has the capabilities that were released, in the same order", () => {
  const listed = [...backends].map(([name, driver]) => [
    name,
    Object.entries(capabilitiesOf(driver))
      .flatMap(([capability, has]) => (has ? capability : []))
      .join(" "),
  ]);
  expect(Object.fromEntries(listed)).toEqual({
    tmux: "spawn adopt terminal freeze local",
    process: "spawn adopt freeze local",
    herdr: "spawn adopt terminal freeze local",
    docker: "spawn images adopt terminal freeze",
    kubernetes: "spawn images adopt terminal",
    ssh: "spawn adopt terminal freeze",
    murmur: "adopt messages",
    "claude-bg": "adopt terminal freeze local",
  });
});

test("a configured backend keeps its name when a detected one would have the same", () => {
  const configured = { "claude-bg": { driver: "ssh", host: "127.0.0.1" }, sessions: { driver: "claude-bg" } };
  const own = createBackends(options, backendsSchema.parse(configured));
  expect(["claude-bg", "sessions"].map((name) => own.named(name).isLocal)).toEqual([false, true]);
});

test("a new agent that needs a terminal is not put on a backend that starts none", () => {
  const names = ["claude-bg", "process", "herdr"].map((name) => backends.withTerminal(name));
  expect(names).toEqual(["tmux", "tmux", "herdr"]);
});

test("a backend that cannot freeze says why", () => {
  expect(["kubernetes", "murmur", "docker"].map((name) => whyUnfreezable(backends.named(name), run))).toEqual(
    ["Kubernetes cannot freeze a Pod, only suspend its Job.", "Its backend has no way to freeze it.", null],
  );
});

test("a freeze on a backend that has left config.yaml waits for it, and does not become a stop", async () => {
  const driver = backends.driver("removed");
  expect(whyUnfreezable(driver, run)).toBeNull();
  await expect(driver.freezer?.freeze(run)).rejects.toSatisfy(isUnreachable);
});

test("a stop on a machine that is out of reach still warns of what it would destroy", () => {
  const driver = new AbsentDriver(new Unreachable("No replica is there."), backends.named("docker"));
  const handle = { version: 1, containerId: "c", hostDirectory: null, isAutoRemoved: true };
  expect(driver.hosting?.lossOf({ ...run, handle }, "end")).toMatchObject({ takesWork: true });
});
