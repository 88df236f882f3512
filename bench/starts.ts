import { Curfew } from "../e2e/support/curfew";
import { percentile, reportRatio, timed } from "./measure";

const ROUNDS = 5;

/** From starting Node until `curfew serve` prints its sign-in link. */
async function timeStart(curfew: Curfew) {
  const time = await timed(() => curfew.start());
  await curfew.stop();
  return time;
}

/** Each round starts a new home twice, so the two kinds of start alternate. */
export async function starts() {
  const [first, later] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const curfew = new Curfew({ template: false });
    if (process.env.BENCH_PROFILE)
      curfew.nodeFlags = ["--cpu-prof", `--cpu-prof-dir=${process.env.BENCH_PROFILE}`];
    try {
      first.push(await timeStart(curfew));
      later.push(await timeStart(curfew));
    } finally {
      await curfew.close();
    }
  }
  const work = `The first start in a new home (median of ${ROUNDS})`;
  reportRatio(work, percentile(first, 0.5), "a later start", percentile(later, 0.5), 1.5);
}
