import { spawnSync } from "node:child_process";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { setUpCli, startModel } from "../e2e/backends/agent-clis";
import { Curfew } from "../e2e/support/curfew";
import { until } from "../e2e/support/processes";
import { ensureAgentClis } from "../scripts/setup/agent-clis.js";
import { ms, percentile, race, reportRatio, timed } from "./measure";

const ROUNDS = 5;
const WITH_ONLY_LOOPBACK = ["--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

async function measure(curfew: Curfew) {
  let firstCallAt = 0;
  const modelUrl = await startModel(curfew, "0", ({ markers }) => {
    if (markers.length > 0) firstCallAt ||= performance.now();
  });
  const starts = [];

  /** Starts an agent, lets it come to rest after one turn, and times the whole command that stops it. */
  async function timeStop(verb: string) {
    const cwd = curfew.repository();
    const env = setUpCli("claude", curfew.directory(), modelUrl, cwd);
    firstCallAt = 0;
    const spawnedAt = performance.now();
    const agent = await curfew.spawn(`agent-${starts.length}`, ["claude", "SAY:one"], { cwd, env });
    starts.push((await until(() => firstCallAt, 60_000)) - spawnedAt);
    await curfew.untilPrinted(agent, "MOCK-one");
    await curfew.untilActivity(agent, "idle");
    await sleep(2000);
    return timed(async () => {
      const { status, error, operations } = await curfew.cli(verb, agent.id, "--reason", "bench", "--yes");
      // A stop that skipped its conversation would be quick for the wrong reason.
      if (status !== 0 || operations[0].steps.some((step) => step.status !== "succeeded"))
        throw new Error(`The ${verb} did not take all its steps: ${JSON.stringify(error ?? operations)}`);
      if (process.env.BENCH_STEPS)
        console.log(`${verb}: ${operations[0].steps.map(describeStep).join(", ")}`);
    });
  }

  const { kill, hibernate } = await race(ROUNDS, {
    kill: () => timeStop("kill"),
    hibernate: () => timeStop("hibernate"),
  });
  const start = percentile(starts, 0.5);
  reportRatio(`Graceful kill of an idle Claude Code (median of ${ROUNDS})`, kill, "its start", start, 3);
  reportRatio("Hibernating it", hibernate, "its start", start, 1.5);
}

const describeStep = ({ name, startedAt, endedAt }) =>
  `${name} ${ms(Date.parse(endedAt) - Date.parse(startedAt) || 0)}`;

/** The real Claude Code on the mock model. It runs this part again in a network namespace, which the CLI cannot leave. */
export async function conversations() {
  if (Object.keys(os.networkInterfaces()).join() === "lo") {
    process.env.PATH = `${ensureAgentClis(["claude"])}:${process.env.PATH}`;
    const curfew = new Curfew({ template: false, grace: "10s" });
    return curfew
      .start()
      .then(measure)
      .finally(() => curfew.close());
  }
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  if (spawnSync("unshare", [...WITH_ONLY_LOOPBACK, "true"], { env }).status !== 0)
    return console.log("Conversations: skipped, because a network namespace needs root on Linux.");
  ensureAgentClis(["claude"]);
  const command = [...WITH_ONLY_LOOPBACK, process.execPath, process.argv[1], "conversations"];
  if (spawnSync("unshare", command, { env, stdio: "inherit" }).status !== 0)
    throw new Error("The conversations could not be measured.");
}
