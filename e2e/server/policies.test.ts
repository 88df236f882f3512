import { afterAll, beforeAll, expect, test } from "vitest";
import { currentRuntime } from "@/lib/runtime/runtime";
import { enforcePolicies } from "@/lib/use-cases/policies/enforce";
import { HOUR, skipAhead } from "../support/clock";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { untilQuiet } from "../support/promises";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude({ limits: "silence: 2s" });
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

/** One more pass, as the supervisor makes every three seconds, and whatever that sets going. */
async function enforceAgain() {
  await enforcePolicies(currentRuntime());
  await untilQuiet(curfew);
}

const turnOn = (workspace: string, policy: string, limit) =>
  curfew.api("/policies", { workspace, policy, limit });
const preview = async (workspace: string, policy: string, limit: string) =>
  (await curfew.api(`/policies/preview?${new URLSearchParams({ workspace, policy, limit })}`)).preview;
const untilPhase = (agent, phase: string) =>
  until(async () => (await curfew.agent(agent)).phase === phase, 60_000);

test("the idle policy shows what it would do, then hibernates an idle agent and leaves one whose background job runs", async () => {
  const workspace = "idling";
  const [idle, busy, outside] = [
    await curfew.claude("idle", { workspace }),
    await curfew.claude("busy", { workspace }),
    await curfew.claude("outside"),
  ];
  await curfew.tell(busy, "JOB");
  await until(
    async () =>
      (await preview(workspace, "idle", "1s")).agents.filter(
        ({ name, exemption }) => name === "idle" || exemption,
      ).length === 2,
  );
  expect((await preview(workspace, "idle", "1s")).agents).toMatchObject([
    { name: "idle", exemption: null },
    { name: "busy", exemption: expect.stringContaining("background job") },
  ]);
  expect((await curfew.agent(idle)).phase).toBe("running");

  await turnOn(workspace, "idle", "1s");
  await untilPhase(idle, "hibernated");
  await enforceAgain();
  expect(await curfew.agent(busy)).toMatchObject({ phase: "running", activity: "idle", operationId: null });
  expect((await curfew.agent(outside)).phase).toBe("running");
  expect((await curfew.events(idle)).at(-1)).toMatchObject({
    actor: { type: "policy" },
    channel: "policy",
    reason: "idle has been idle for over 1 s.",
  });
});

test("agents that end by an operator, a policy and an outside signal get one row each, with source and last screen", async () => {
  const workspace = "sources";
  const speaking = (words: string, then = "") => sh(`echo ${words}; ${then} exec sleep 180`);
  const [byHand, hung, shot] = [
    await curfew.spawn("by-hand", speaking("first"), { workspace }),
    await curfew.spawn("hung", speaking("second", "curfew report --activity working;"), { workspace }),
    await curfew.spawn("shot", speaking("third"), { workspace }),
  ];
  await turnOn(workspace, "unresponsive", "1s");
  // Even a sole operator's policy has to ask.
  const { id } = await until(async () => (await curfew.agent(hung)).request);
  expect(pidsIn(hung.directory)).toHaveLength(1);
  await curfew.cli("approve", id);
  await curfew.cli("kill", byHand.id, "--yes");
  signal(pidsIn(shot.directory)[0], "SIGKILL");
  await Promise.all([untilPhase(hung, "terminated"), untilPhase(shot, "exited")]);

  const rows = await until(async () => {
    const { events } = await curfew.api(`/log?workspace=${workspace}&outcomesOnly=true`);
    return events.length >= 3 && events.sort((a, b) => a.agentName.localeCompare(b.agentName));
  });
  const screenOf = async ({ data }) =>
    (await curfew.api(`/log/texts/${data.screenHash ?? data.receipt.screenHash}`)).text.trim();
  expect(
    await Promise.all(
      rows.map(async (row) => [row.actor.type, row.channel, row.outcome, await screenOf(row)]),
    ),
  ).toEqual([
    ["person", "cli", "succeeded", "first"],
    ["policy", "policy", "succeeded", "second"],
    ["system", "supervisor", "exited", "third"],
  ]);
  expect(rows[2].summary).toContain("SIGKILL");
});

test.each([
  ["memory", "100 kB"],
  ["run-time", "1 h"],
])(
  "the %s policy pauses once, spares the protected, and leaves a person's gate and unpause alone",
  async (policy, limit) => {
    const workspace = policy;
    const [over, precious, held] = [
      await curfew.spawn("over", SLEEPER, { workspace }),
      await curfew.spawn("precious", SLEEPER, { workspace, protected: true }),
      await curfew.spawn("held", SLEEPER, { workspace }),
    ];
    await curfew.perform("pause", held);
    await turnOn(workspace, policy, limit);
    if (policy === "run-time") {
      await enforceAgain();
      expect(await curfew.phases([over])).toEqual(["running"]);
      skipAhead(HOUR);
    }
    await until(async () => (await curfew.events(over)).at(-1).outcome);
    expect((await curfew.agent(over)).gate.by.type).toBe("policy");
    await curfew.perform("unpause", over);
    await enforceAgain();
    expect([...(await curfew.phases([over, precious])), (await curfew.agent(held)).gate.by.type]).toEqual([
      "running",
      "running",
      "person",
    ]);
  },
);

test("the cap holds against spawns that race, and against a wake", async () => {
  const workspace = "capped";
  const asleep = await curfew.spawn("asleep", SLEEPER, { workspace });
  await curfew.perform("hibernate", asleep);
  await turnOn(workspace, "cap", 2);
  const answers = await Promise.all(
    [1, 2, 3, 4].map((n) =>
      curfew.api("/agents", { name: `racer-${n}`, command: SLEEPER, cwd: curfew.directory(), workspace }),
    ),
  );
  expect(answers.map(({ httpStatus }) => httpStatus).sort()).toEqual([200, 200, 429, 429]);
  expect((await curfew.cli("wake", asleep.id)).error.message).toContain("cap policy");
  await turnOn(workspace, "cap", null);
  expect((await curfew.perform("wake", asleep)).status).toBe("succeeded");
});

test.each([
  ["idle", "30"],
  ["memory", "4"],
  ["cap", "-1"],
  ["cap", 1.5],
])("the %s policy refuses the limit %j", async (policy, limit) => {
  expect((await turnOn("default", policy, limit)).error.message).toMatch(/^limit: must be/);
});
