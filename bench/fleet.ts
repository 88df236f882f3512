import pLimit from "p-limit";
import { Curfew } from "../e2e/support/curfew";
import { until } from "../e2e/support/processes";
import { timed } from "./measure";

/** It prints one line and then sits still. */
export const IDLER = ["sh", "-c", "echo ready; exec sleep 900"];

/** The production build in a private home, with the embedded database. */
export async function withServer(use: (curfew: Curfew) => Promise<void>) {
  const curfew = new Curfew({ template: false });
  if (process.env.BENCH_PROFILE)
    curfew.nodeFlags = ["--cpu-prof", `--cpu-prof-dir=${process.env.BENCH_PROFILE}`];
  try {
    await use(await curfew.start());
  } finally {
    await curfew.close();
  }
}

let spawned = 0;

export async function spawnIdlers(curfew: Curfew, count: number, directoryOf = () => curfew.directory()) {
  const agents = await pLimit(8).map(Array(count).fill(0), () =>
    curfew.spawn(`agent-${++spawned}`, IDLER, { cwd: directoryOf() }),
  );
  await until(async () => (await curfew.agent(agents.at(-1))).vitals?.observedAt, 120_000);
  return agents;
}

/** The whole command, from starting Node until it has the verified and logged outcome. */
export function timeKill(curfew: Curfew, agents: { id: string }[]) {
  return timed(async () => {
    const { status, stderr } = await curfew.run([
      "kill",
      "--force",
      "--yes",
      "--reason",
      "bench",
      ...agents.map(({ id }) => id),
    ]);
    if (status !== 0) throw new Error(`The kill failed: ${stderr}`);
  });
}
