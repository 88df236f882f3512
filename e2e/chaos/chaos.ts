import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Curfew } from "../support/curfew";
import { pidsIn, signal, until } from "../support/processes";
import { checkPromises, spawnSubject, untilQuiet } from "../support/promises";

export const VERBS = ["kill", "force-kill", "hibernate", "wake", "pause", "unpause"];
const FIRST = { wake: "hibernate", unpause: "pause" };

const overspend = (curfew: Curfew, { id }) => curfew.api("/reports", { agent: id, usage: { costUsd: 2 } });

/** `prepare` returns what sets it off. */
export const ERRANDS = {
  "a timed stop": {
    phase: "hibernated",
    async prepare(curfew: Curfew, agent) {
      await curfew.request("hibernate", agent, { in: "1s" });
      return async () => {};
    },
  },
  "a budget's freeze": {
    fields: { budget: "$1" },
    phase: "paused",
    prepare: async (curfew: Curfew, agent) => () => overspend(curfew, agent),
    // A report that the crash cut off was never acknowledged, so its sender repeats it.
    afterCrash: overspend,
  },
  "taking in an offline kill": {
    phase: "terminated",
    async prepare(curfew: Curfew, { id }) {
      signal(curfew.server.pid, "SIGSTOP");
      const { status } = await curfew.cli("kill", id, "--force", "--yes", "--offline");
      assert.equal(status, 0, "an offline kill failed");
      return async () => signal(curfew.server.pid, "SIGCONT");
    },
  },
};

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

  /** Like `crashAt`, for what Curfew does by itself. The stop must come about exactly once. */
  async crashDuring(errand: keyof typeof ERRANDS, moment: number) {
    const { curfew } = this;
    const { fields, prepare, phase } = ERRANDS[errand];
    const agent = await this.spawn(fields);
    const setOff = await prepare(curfew, agent);
    const countdown = `${curfew.home}/crash-at`;
    fs.writeFileSync(countdown, String(moment));
    await setOff().catch(() => {});
    const isOver = async () => {
      const { phase: now, operationId } = await curfew.agent(agent);
      return now === phase && !operationId;
    };
    await until(() => isOver().catch(() => true), 60_000);
    const wasMissed = fs.existsSync(countdown);
    fs.rmSync(countdown, { force: true });
    if (!wasMissed) await this.recover();
    await ERRANDS[errand].afterCrash?.(curfew, agent);
    await until(isOver, 60_000);
    const own = (await this.check()).filter(({ agentId }) => agentId === agent.id);
    assert.deepEqual(
      own.map(({ status }) => status),
      ["succeeded"],
      `${errand} after a crash at moment ${moment}`,
    );
    await curfew.perform("force-kill", agent);
    return !wasMissed;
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
