import assert from "node:assert/strict";
import fs from "node:fs";
import type { Curfew } from "./curfew";
import { isAlive, pidsIn, until } from "./processes";
import { sh } from "./programs";

/** It has a child in a session of its own, and uncommitted work. */
export function spawnSubject(curfew: Curfew, name: string, fields = {}) {
  return curfew.spawn(name, sh("setsid sleep 600 & exec sleep 600"), {
    cwd: curfew.repository({ dirty: true }),
    ...fields,
  });
}

export function untilQuiet(curfew: Curfew) {
  return until(
    async () =>
      (await curfew.api("/agents?all=true")).agents.every(
        ({ operationId, phase }) => !operationId && phase !== "starting",
      ),
    60_000,
  );
}

async function everything(curfew: Curfew, path: string, key: string) {
  const items = [];
  for (let next = ""; next !== null; ) {
    const page = await curfew.api(
      `${path}${path.includes("?") ? "&" : "?"}limit=1000${next && `&cursor=${next}`}`,
    );
    items.push(...page[key]);
    ({ next } = page);
  }
  return items;
}

/** Throws unless all four promises hold for everything that this server has done. Returns its operations. */
export async function checkPromises(curfew: Curfew, acknowledged: string[], bystanders: number[]) {
  await untilQuiet(curfew);
  const agents = await everything(curfew, "/agents?all=true", "agents");
  const operations = await everything(curfew, "/operations", "operations");
  const outcomes = await everything(curfew, "/log?outcomesOnly=true", "events");

  for (const { name, phase, frozen, directory } of agents) {
    const { length } = pidsIn(directory);
    if (phase === "terminated" || phase === "hibernated")
      assert.equal(length, 0, `${name} is ${phase}, and has processes`);
    if (phase === "running" || frozen)
      assert.equal(length, 2, `${name} is ${phase}, and has ${length} processes, not its two`);
    assert.equal(fs.readFileSync(`${directory}/new.txt`, "utf8"), "new\n", `${name} lost work`);
  }
  assert.deepEqual(bystanders.filter(isAlive), bystanders, "a bystander was hit");
  assert.deepEqual(
    acknowledged.filter((id) => !operations.some((operation) => operation.id === id)),
    [],
    "an acknowledged operation was lost",
  );
  for (const { id, verb, status, approval, steps, receipt } of operations.filter(
    (operation) => operation.status !== "awaiting-approval",
  )) {
    assert.deepEqual(
      outcomes.filter(({ operationId }) => operationId === id).map(({ outcome }) => outcome),
      [status],
      `${id} is not logged once`,
    );
    assert.ok(
      approval || steps.slice(1).every((step) => step.status === "pending"),
      `${id} ran without approval`,
    );
    if (status === "succeeded" && /kill|hibernate/.test(verb))
      assert.ok(receipt.rescueRef, `${id} took no rescue snapshot`);
  }
  assert.equal((await curfew.api("/log/verify", {})).integrity.problem, null);
  return operations;
}
