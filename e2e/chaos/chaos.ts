import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Curfew } from "../support/curfew";
import { pidsIn, until } from "../support/processes";
import { checkPromises, spawnSubject, untilQuiet } from "../support/promises";

export const VERBS = ["kill", "force-kill", "hibernate", "wake", "pause", "unpause"];
const FIRST = { wake: "hibernate", unpause: "pause" };

/** Verbs on real agents, under a server that keeps being killed. */
export class Chaos {
  curfew = new Curfew({ template: Boolean(process.env.TEST_DATABASE_TEMPLATE) }).withFaults();
  /** When each crash was noticed. */
  crashes: number[] = [];
  private acknowledged: string[] = [];
  private bystanders: number[] = [];
  private spawned = 0;

  async start() {
    await this.curfew.start();
    const untouched = await this.spawn();
    await until(() => pidsIn(untouched.directory).length === 2);
    this.bystanders = [this.curfew.bystander(["sleep", "600"]), ...pidsIn(untouched.directory)];
  }

  /** Crashes at one moment of a verb, counted in the edges of its transactions. False if it has fewer. */
  async crashAt(verb: string, moment: number) {
    const { curfew } = this;
    const agent = await this.spawn();
    if (FIRST[verb]) await curfew.perform(FIRST[verb], agent);
    fs.writeFileSync(`${curfew.home}/crash-at`, String(moment));
    const operation = await this.ask(verb, [agent]);
    await curfew.untilOperation(operation ?? { id: "none" }).catch(() => {});
    const wasMissed = fs.existsSync(`${curfew.home}/crash-at`);
    fs.rmSync(`${curfew.home}/crash-at`, { force: true });
    if (!wasMissed) await this.recover();
    if (operation)
      assert.equal(
        (await curfew.untilOperation(operation)).status,
        "succeeded",
        `a ${verb} failed after a crash at moment ${moment}`,
      );
    await this.check();
    await curfew.perform("force-kill", agent);
    return !wasMissed;
  }

  /** The seed fixes the verbs, their targets and the delays. The machine's timing still varies. */
  async crashAtRandom(seed: number, rounds: number) {
    const order = fc.record({
      verb: fc.constantFrom(...VERBS),
      slots: fc.uniqueArray(fc.nat(3), { minLength: 1 }),
    });
    const round = fc.record({
      orders: fc.array(order, { minLength: 2, maxLength: 4 }),
      delayMs: fc.noBias(fc.nat(600)),
    });
    const fleet = [];
    for (const { orders, delayMs } of fc.sample(round, { seed, numRuns: rounds })) {
      for (let slot = 0; slot < 4; slot++)
        if (!fleet[slot] || (await this.curfew.agent(fleet[slot])).endedAt)
          fleet[slot] = await this.spawn({ backend: slot % 2 ? "process" : "tmux" });
      const asking = Promise.all(
        orders.map(({ verb, slots }) =>
          this.ask(
            verb,
            slots.map((slot) => fleet[slot]),
          ),
        ),
      );
      await sleep(delayMs);
      await this.curfew.stop("SIGKILL");
      await asking;
      await this.recover();
      await this.check();
    }
  }

  check() {
    return checkPromises(this.curfew, this.acknowledged, this.bystanders);
  }

  private spawn(fields = {}) {
    return spawnSubject(this.curfew, `agent-${++this.spawned}`, fields);
  }

  private async ask(verb: string, agents) {
    const { operations = [] } = await this.curfew
      .as(this.curfew.token)
      .ask(verb, agents, { allowDirty: true })
      .catch(() => ({}));
    this.acknowledged.push(...operations.map(({ id }) => id));
    return operations[0];
  }

  private async recover() {
    await until(() => this.curfew.server.signalCode);
    this.crashes.push(Date.now());
    await this.curfew.start();
    await untilQuiet(this.curfew);
  }
}
