import { spawnIdlers, timeKill, withServer } from "./fleet";
import { ms, race, report, reportRatio } from "./measure";
import { withPeers } from "./peers";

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
      });
      reportRatio("Force-kill 100 agents", many.curfew, "pm2 delete all", many.pm2, 0.25);
      report("The same sessions in one chained tmux command", ms(many.tmux));
      report(
        "Force-kill 100 agents with 100 rescue snapshots",
        ms(await killing(100, () => curfew.repository({ dirty: true }))()),
      );
    }),
  );
}
