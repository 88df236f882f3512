import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MINUTE, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew();
const save = (name: string, fields = {}) => curfew.api("/workspaces", { name, ...fields });
const find = async (name: string) =>
  (await curfew.api("/workspaces")).workspaces.find((workspace) => workspace.name === name);
const printed = async (...args: string[]) => (await curfew.run(args)).stdout;

beforeAll(async () => {
  await startInProcess(curfew);
  for (const name of ["dana", "kim", "lee"]) await curfew.person(name, "approver");
});
afterAll(() => curfew.close());

describe("workspaces", () => {
  test("rules that lost their approvers can be mended one step at a time, and not made worse", async () => {
    await curfew.person("gone", "approver");
    await curfew.person("demoted", "approver");
    await save("short", {
      managers: ["dana", "gone", "demoted"],
      rules: { kill: { quorum: 3 }, "force-kill": { quorum: 3 } },
    });
    await curfew.api("DELETE /users/gone");
    await curfew.api("PATCH /users/demoted", { role: "operator" });
    const statuses = [];
    for (const rules of [
      { kill: { quorum: 4 } },
      { hibernate: { quorum: 2 } },
      { kill: { quorum: 3, timeLimit: "1h" } },
      { kill: { quorum: 2 } },
      { kill: { quorum: 1 } },
      { "force-kill": { quorum: 1 } },
    ])
      statuses.push((await save("short", { rules })).error?.code ?? "saved");
    expect(statuses).toEqual([
      "FAILED_PRECONDITION",
      "FAILED_PRECONDITION",
      "saved",
      "saved",
      "saved",
      "saved",
    ]);
  });

  test("adding one that exists changes nothing, while a plain save still does", async () => {
    const { workspace } = await curfew.cli(
      "workspaces",
      "add",
      "shop",
      "--manager",
      "dana",
      "--manager",
      "kim",
    );
    expect((await curfew.cli("workspaces", "add", "shop", "--manager", "lee")).error.code).toBe("CONFLICT");
    expect((await save("default", { createOnly: true })).error.code).toBe("CONFLICT");
    expect((await find("shop")).managers).toEqual(workspace.managers);
    expect(await printed("workspaces")).toMatch(/shop +dana, kim +kill 1/);
    expect((await save("shop", { managers: ["lee"] })).workspace.managers).toHaveLength(1);
  });

  test("one is removed only once nothing is left in it, and that is on record", async () => {
    const name = "old/größe";
    const remove = () => curfew.cli("workspaces", "remove", name, "--reason", "shipped");
    await save(name, { rules: { kill: { quorum: 0 }, "force-kill": { quorum: 0 } } });
    const agent = await curfew.spawn("last", SLEEPER, { workspace: name });
    await curfew.perform("pause", agent);
    expect((await remove()).error.message).toContain("still has 1 agent.");
    await curfew.perform("force-kill", agent);

    const { schedule } = await curfew.api("/schedules", {
      name: "night",
      workspace: name,
      stop: "19:00",
      zone: "UTC",
    });
    const { standingApproval } = await curfew.api("/standing-approvals", {
      holder: "policies",
      verbs: ["kill"],
      workspace: name,
      reason: "test",
    });
    expect((await remove()).error.message).toContain("1 schedule and 1 standing approval");
    await curfew.api(`DELETE /schedules/${schedule.id}`);
    await curfew.api(`DELETE /standing-approvals/${standingApproval.id}`);

    expect((await remove()).status).toBe(0);
    expect(await find(name)).toBeUndefined();
    expect((await curfew.api("/log?type=workspace.removed")).events).toMatchObject([
      { workspace: name, reason: "shipped" },
    ]);
    expect((await remove()).error.code).toBe("NOT_FOUND");
    expect((await curfew.api("DELETE /workspaces/default")).error.message).toContain("cannot be removed");
  });
});

test("an email address stays when it is left out, and is free for another once it is cleared", async () => {
  const email = "vera@example.com";
  await curfew.person("vera", "viewer", { email });
  expect((await curfew.cli("users", "set", "vera", "--role", "operator")).user.email).toBe(email);
  expect((await curfew.cli("users", "set", "vera", "--email", "")).user.email).toBeNull();
  expect((await curfew.api("PATCH /users/kim", { email })).user.email).toBe(email);
});

test("a template whose variable the server lacks says so, and starts only if an admin supplies it", async () => {
  const { template } = await curfew.api("/templates", {
    name: "keyed",
    command: "sleep 180",
    directory: curfew.directory(),
    variables: ["PATH", "ABSENT_KEY"],
  });
  expect(template.missingVariables).toEqual(["ABSENT_KEY"]);
  expect(await printed("templates")).toContain("has no ABSENT_KEY");

  const operator = await curfew.person("omar", "operator");
  const own = { ABSENT_KEY: "mine" };
  const spawn = (caller, name: string, fields = {}) =>
    caller.api("/agents", { name, template: "keyed", ...fields });
  expect((await spawn(curfew, "bare")).error.message).toContain("has no ABSENT_KEY");
  expect((await spawn(operator, "ignored", { callerEnv: own })).error.message).toContain("has no ABSENT_KEY");
  expect((await spawn(curfew, "given", { env: own })).error).toBeUndefined();
  expect(
    (await spawn(curfew, "inherited", { callerEnv: { ...own, PATH: process.env.PATH } })).error,
  ).toBeUndefined();
});

test("an ntfy webhook needs a topic in its address", async () => {
  for (const path of ["", "/", "/two words"])
    expect(
      (await curfew.api("/webhooks", { url: curfew.url + path, format: "ntfy" })).error.message,
    ).toContain("topic");
});

test("a standing approval that has expired no longer reads as in force", async () => {
  await curfew.api("/standing-approvals", {
    holder: "person",
    who: "lee",
    verbs: ["kill"],
    expiresIn: "1h",
    reason: "on call",
  });
  expect(await printed("standing")).toContain("lee may kill");
  skipAhead(61 * MINUTE);
  expect(await printed("standing")).toMatch(/expired .* lee could kill/);
  expect((await curfew.api("/standing-approvals")).standingApprovals.map(({ expired }) => expired)).toEqual([
    false,
    true,
  ]);
});
