import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnIdlers, timeKill, withServer } from "./fleet";
import { ms, race, report, reportRatio, timed } from "./measure";
import { withPeers } from "./peers";

/** From the request until the kernel says that the last agent's cgroup is frozen. */
async function timePauseAll(curfew, count: number) {
  const agents = await spawnIdlers(curfew, count);
  let running = curfew.cgroups().map((folder) => `${folder}/cgroup.events`);
  if (running.length !== count) throw new Error("Timing Pause all needs a cgroup for each agent.");
  const pausing = curfew.api("/fleet/pause", {});
  const took = await timed(async () => {
    for (; running.length > 0; await sleep(2))
      while (running.length > 0 && fs.readFileSync(running.at(-1), "utf8").includes("frozen 1"))
        running = running.slice(0, -1);
  });
  for (const operation of (await pausing).operations) await curfew.untilOperation(operation);
  await timeKill(curfew, agents);
  await curfew.api("/fleet/unpause", {});
  return took;
}

export function kills() {
  return withPeers(({ pm2Version, startInPm2, timePm2, timeChainedTmux }) =>
    withServer(async (curfew) => {
      const killing = (count: number, directoryOf?) => async () =>
        timeKill(curfew, await spawnIdlers(curfew, count, directoryOf));
      const deleting = (count: number, target: string) => async () => {
        await startInPm2(count);
        return timePm2("delete", target);
      };
      const one = await race(11, { curfew: killing(1), pm2: deleting(1, "app-0") });
      reportRatio("Force-kill one agent", one.curfew, `pm2 ${pm2Version} delete`, one.pm2, 0.5);
      const many = await race(3, {
        curfew: killing(100),
        pm2: deleting(100, "all"),
        tmux: () => timeChainedTmux(100),
        dirty: killing(100, () => curfew.repository({ dirty: true })),
        ...(process.getuid() === 0 && { pause: () => timePauseAll(curfew, 100) }),
      });
      reportRatio("Force-kill 100 agents", many.curfew, "pm2 delete all", many.pm2, 0.25);
      report("The same sessions in one chained tmux command", ms(many.tmux));
      reportRatio("The same with 100 dirty repositories", many.dirty, "the plain kill", many.curfew, 3);
      if (many.pause)
        reportRatio("Pause all with 100 agents", many.pause, "the chained tmux command", many.tmux, 2);
    }),
  );
}
