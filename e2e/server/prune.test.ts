import fs from "node:fs";
import { eq } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { operations } from "@/db/schema";
import { currentRuntime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { HOUR, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { put } from "../support/disks";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";

const curfew = new Curfew();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const refsIn = (cwd) => curfew.git(cwd, "for-each-ref", "--format=%(refname)").split("\n");
const listed = async (workspace) =>
  (await curfew.api(`/snapshots?olderThan=0s&workspace=${workspace}`)).snapshots;
const pruneAll = (workspace) => curfew.cli("prune", "--older-than", "0s", "--workspace", workspace, "--yes");

/** Each test has a workspace of its own. */
async function killed(workspace, name, cwd = curfew.repository({ dirty: true })) {
  const agent = await curfew.spawn(name, SLEEPER, { cwd, workspace });
  const operation = await curfew.perform("force-kill", agent);
  return { ...agent, cwd, operation, ref: operation.receipt.rescueRef };
}

/** Earlier releases recorded only the first ref's name. */
function asInEarlierRelease({ operation: { id, receipt } }) {
  const { rescueRefs: _, ...earlier } = receipt;
  return write(currentRuntime(), (tx) =>
    tx.update(operations).set({ receipt: earlier }).where(eq(operations.id, id)),
  );
}

test("a prune removes every ref of an old snapshot once it is confirmed, and says so wherever it was offered", async () => {
  const cwd = curfew.repository({ dirty: true });
  curfew.git(cwd, "add", "tracked.txt");
  put(cwd, "tracked.txt", "changed again\n");
  curfew.git(cwd, "clone", curfew.repository(), "clone");
  const agent = await killed("old", "finished", cwd);
  await curfew.cli("rescue", agent.id, "--branch", "saved");
  curfew.git(cwd, "update-ref", `${agent.ref}-mine`, "HEAD");
  curfew.git(cwd, "pack-refs", "--all");
  const commit = curfew.git(cwd, "rev-parse", agent.ref);
  expect(await curfew.cli("prune", "--yes")).toEqual({ status: 0, pruned: [], kept: [] });

  skipAhead(31 * 24 * HOUR);
  const unconfirmed = await curfew.run(["prune"]);
  expect([unconfirmed.status, unconfirmed.stdout]).toEqual([
    2,
    expect.stringMatching(/finished +\d+s +\d+ B/),
  ]);
  expect(refsIn(cwd)).toContain(`${agent.ref}-staged`);
  expect((await curfew.cli("prune", "--yes", "--reason", "spring")).pruned).toHaveLength(1);
  expect(refsIn(cwd)).toEqual([`${agent.ref}-mine`, "refs/heads/main", "refs/heads/saved"]);
  expect(refsIn(`${cwd}/clone`)).not.toContain(agent.ref);

  const { stdout } = await curfew.run(["rescue", agent.id]);
  expect(stdout).toContain("Its rescue snapshot was pruned by");
  expect(stdout).not.toContain("--branch");
  expect((await curfew.cli("rescue", agent.id, "--restore")).error.message).toContain("was pruned by");
  expect((await curfew.operation(agent.operation)).receipt.rescuePrunedAt).toBeDefined();
  const [asked, done] = (await curfew.events(agent)).slice(-2);
  expect([asked.type, done.type, done.reason]).toEqual(["prune.requested", "rescue.pruned", "spring"]);
  expect(done.data.refs).toContainEqual({ repository: cwd, ref: agent.ref, commit });
});

test("a moved ref and the snapshots of a sleeping or woken agent are kept, even when asked for by id", async () => {
  const [moved, earlier] = [await killed("kept", "moved"), await killed("kept", "earlier")];
  await asInEarlierRelease(earlier);
  for (const { cwd, ref } of [moved, earlier]) curfew.git(cwd, "update-ref", ref, "HEAD");
  const asleep = await curfew.spawn("asleep", SLEEPER, { cwd: curfew.repository(), workspace: "kept" });
  await curfew.perform("hibernate", asleep);
  const woken = await curfew.spawn("woken", SLEEPER, { cwd: curfew.repository(), workspace: "kept" });
  for (const verb of ["hibernate", "wake"]) await curfew.perform(verb, woken);

  const snapshots = await listed("kept");
  expect(snapshots.map(({ agentName, kept }) => [agentName, kept])).toEqual([
    ["moved", `Someone has moved ${moved.ref} in ${moved.cwd}.`],
    ["earlier", `Someone has moved ${earlier.ref} in ${earlier.cwd}.`],
    ["asleep", "Its agent is still on the fleet."],
    ["woken", "Its agent is still on the fleet."],
  ]);
  expect((await curfew.api("/snapshots/prune", { ids: snapshots.map(({ id }) => id) })).pruned).toEqual([]);
  expect(await listed("kept")).toEqual(snapshots);
});

test("only what the preview showed is removed, and only if it has not changed since", async () => {
  const [same, changed] = [await killed("preview", "same"), await killed("preview", "changed")];
  const ids = (await listed("preview")).map(({ id }) => id);
  const later = await killed("preview", "later", same.cwd);
  curfew.git(changed.cwd, "update-ref", `${changed.ref}-staged`, changed.ref);
  expect(await curfew.api("/snapshots/prune", { ids })).toMatchObject({
    pruned: [ids[0]],
    kept: [{ id: ids[1], reason: expect.stringContaining("changed since the preview") }],
  });
  expect([refsIn(same.cwd), refsIn(changed.cwd).length]).toEqual([[later.ref, "refs/heads/main"], 3]);
});

test("the snapshots of a crash, of an earlier stop and of a removed work tree are found, also an earlier release's", async () => {
  const main = curfew.repository({ dirty: true });
  const crashed = await curfew.spawn("crashed", sh('mkdir "$PWD.ran" && exit 1; exec sleep 180'), {
    cwd: main,
    workspace: "found",
  });
  await until(async () => (await curfew.api(`/agents/${crashed.id}/rescue`)).rescueRef);
  await curfew.perform("wake", crashed);
  await curfew.perform("force-kill", crashed);
  for (const name of ["recent", "earlier"]) {
    const tree = curfew.directory();
    curfew.git(main, "worktree", "add", "-b", name, tree);
    put(tree, `${name}.txt`);
    if (name === "recent") curfew.commit(tree);
    const agent = await killed("found", name, tree);
    if (name === "earlier") await asInEarlierRelease(agent);
    curfew.git(main, "worktree", "remove", "--force", tree);
    curfew.git(main, "branch", "-D", name);
  }
  expect((await listed("found")).map(({ agentName, warnings }) => [agentName, ...warnings])).toEqual([
    ["crashed"],
    ["crashed"],
    ["recent", "It also holds 1 commit that no branch or tag has."],
    ["earlier"],
  ]);
  expect((await pruneAll("found")).pruned).toHaveLength(4);
  expect(refsIn(main)).toEqual(["refs/heads/main"]);
});

test("a restart says when the directory no longer matches, and puts the files back only when asked", async () => {
  const agent = await killed("drift", "drifted");
  curfew.git(agent.cwd, "stash", "--include-untracked");
  const { stdout } = await curfew.run(["rescue", agent.id, "--restart", "--name", "as-it-is"]);
  expect(stdout).toContain("no longer matches the snapshot: 2 files differ");
  expect(fs.existsSync(`${agent.cwd}/new.txt`)).toBe(false);

  const { restored, drift } = await curfew.cli("rescue", agent.id, "--restart", "--restore");
  expect([restored.putBack, restored.setAside, drift.restorable]).toEqual([1, 1, 0]);
  const names = ["new.txt", "tracked.txt", `${restored.asideFolder}tracked.txt`];
  expect(names.map((name) => fs.readFileSync(`${agent.cwd}/${name}`, "utf8"))).toEqual([
    "new\n",
    "committed\n",
    "changed\n",
  ]);
  expect((await curfew.events(agent)).map(({ type }) => type)).toContain("rescue.restored");
});
