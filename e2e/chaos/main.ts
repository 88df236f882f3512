import assert from "node:assert/strict";
import { Chaos, ERRANDS, VERBS } from "./chaos";

const seed = Number(process.argv[2] ?? Date.now() % 1e6);
const RANDOM_ROUNDS = 25;
console.log(`Seed ${seed}`);

/** Each gets a server of its own, so that its test agents do not outlive their ten minutes. */
async function crashesIn(what: string, run: (chaos: Chaos) => Promise<void>) {
  const chaos = new Chaos();
  try {
    await chaos.start();
    await run(chaos);
    console.log(
      `${what}: ${chaos.crashes.length} crashes, ${(await chaos.check()).length} operations, every promise kept`,
    );
    return chaos.crashes.length;
  } finally {
    await chaos.curfew.close();
  }
}

let total = await crashesIn("At random", (chaos) => chaos.crashAtRandom(seed, RANDOM_ROUNDS));
for (const verb of VERBS) {
  total += await crashesIn(`Before and after each transaction of a ${verb}`, async (chaos) => {
    for (let moment = 0; await chaos.crashAt(verb, moment); ) moment++;
  });
}
for (const errand of Object.keys(ERRANDS)) {
  total += await crashesIn(`Before and after each transaction of ${errand}`, async (chaos) => {
    for (let moment = 0; await chaos.crashDuring(errand, moment); ) moment++;
  });
}
assert.ok(total >= 50, `Only ${total} crashes happened.`);
