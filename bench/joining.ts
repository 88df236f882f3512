import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../e2e/support/processes";
import { withServer } from "./fleet";
import { ms, percentile, percentOfCore, report, timed } from "./measure";

const ROUNDS = 11;

/** Programs under an agent CLI's name, started in the user's own tmux with no dashboard open. */
export function joining() {
  return withServer(async (curfew) => {
    const codex = curfew.program("codex", "sleep 600; :");
    curfew.tmux("new-session", "-d", "-s", "work", "-c", curfew.work, "sleep", "600");
    const idle = async (auto: boolean) => {
      await curfew.api("/adoption-settings", { auto });
      await sleep(12_000);
      return (await percentOfCore(curfew.server.pid, 30)).toFixed(1);
    };
    const [off, on] = [await idle(false), await idle(true)];
    report("Looking for new agents, with none on the fleet", `${on}% of a core, beside ${off}% without`);
    const times = [];
    for (let round = 1; round <= ROUNDS; round++) {
      await sleep(3000 * Math.random());
      times.push(
        await timed(() => {
          curfew.tmux("new-window", "-d", "-t", "work:", "-c", curfew.directory(), codex);
          return until(async () => (await curfew.api("/agents")).agents.length === round);
        }),
      );
    }
    const slowest = Math.max(...times);
    report(
      "From an agent's start until it has joined",
      `${ms(percentile(times, 0.5))} (median of ${ROUNDS}), ${ms(slowest)} at most`,
      { text: "5 s", isMet: slowest < 5000 },
    );
  });
}
