// Version 0.1.0 makes a home and is stopped. This version then starts on it.
import fs from "node:fs";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resolveHome } from "@/lib/config/home";
import { rowsInBackup } from "../support/backups";
import { BIN, Curfew } from "../support/curfew";
import { firstReleaseBin } from "../support/first-release";
import { newDatabase } from "../support/postgres";
import { pidsIn, until } from "../support/processes";
import { signInForms } from "../support/sign-in";
import { startTestbed, type Testbed } from "../support/testbeds";
import { say } from "./agent-clis";
import { fillHome, succeed } from "./first-release-home";

const CASES = [
  {
    database: "the embedded database",
    containment: "auto",
    clis: [
      { cli: "claude", left: "hibernate" },
      { cli: "codex", left: "pause" },
    ],
  },
  {
    database: "PostgreSQL",
    containment: "portable",
    clis: [
      { cli: "claude", left: "running", isAdopted: true },
      { cli: "codex", left: "hibernate" },
    ],
  },
];

/** Columns that a server changes just by running. */
const MOVING = { tokens: ["last_used_at"], webhooks: ["last_attempt_at"] };

let oldBin: string;
let bed: Testbed;
beforeAll(async () => {
  oldBin = await firstReleaseBin();
  bed = await startTestbed("postgres");
});
afterAll(() => bed?.down());

describe.each(CASES)("on $database, with $containment containment", ({ database, containment, clis }) => {
  let curfew: Curfew;
  let home: Awaited<ReturnType<typeof fillHome>>;
  let signed: string;
  let before: { rows: ReturnType<typeof rowsInBackup>; states: Awaited<ReturnType<typeof states>> };

  async function stateOf(agent) {
    const { name, phase, frozen, conversationId } = await curfew.agent(agent);
    return { name, phase, frozen, conversationId, oldestPid: pidsIn(agent.directory)[0] };
  }
  const states = () => Promise.all(home.agents.map(stateOf));

  /** An adopted agent's pane stays, with a shell in it. */
  function leftOf({ directory }) {
    const panes = curfew.tmux("list-panes", "-a", "-F", "#{pane_pid} #{pane_current_command}").split("\n");
    return pidsIn(directory).filter((pid) => !panes.includes(`${pid} sh`) && !panes.includes(`${pid} bash`));
  }

  const checkpoints = () =>
    fs.readFileSync(`${resolveHome(curfew.env).checkpoints}/checkpoints.jsonl`, "utf8");

  async function rows(name: string) {
    await curfew.cli("backup", name);
    return rowsInBackup(`${curfew.root}/${name}`);
  }

  beforeAll(async () => {
    curfew = new Curfew({ template: false, grace: "5s" });
    curfew.env.CURFEW_CONTAINMENT = containment;
    if (database === "PostgreSQL") curfew.env.CURFEW_DATABASE_URL = await newDatabase(bed);
    curfew.bin = oldBin;
    home = await fillHome(await curfew.start(), clis);
    before = { rows: await rows("before.gz"), states: await states() };
    await curfew.stop();
    signed = checkpoints();
    curfew.bin = BIN;
    await curfew.start();
  });
  afterAll(() => curfew.close());

  test("every row is there, and the log verifies against the old checkpoints", async () => {
    const after = await rows("after.gz");
    for (const [table, stored] of Object.entries(before.rows)) {
      for (const row of stored) for (const column of MOVING[table] ?? []) delete row[column];
      for (const row of stored) expect(after[table], table).toContainEqual(expect.objectContaining(row));
    }
    expect((await curfew.cli("log", "verify")).integrity).toMatchObject({ ok: true });
    expect(checkpoints().slice(0, signed.length)).toBe(signed);
  });

  test("each agent is as it was left", async () => {
    expect(await states()).toEqual(before.states);
    expect(curfew.cgroups().length > 0).toBe(containment === "auto");
    expect(before.states.map(({ phase, frozen }) => (frozen ? "frozen" : phase))).toEqual(
      expect.arrayContaining(["running", "frozen", "hibernated"]),
    );
  });

  test("tokens, sessions, passwords and invitations still let people in", async () => {
    const { whoIs, signIn, accept } = signInForms(curfew);
    expect((await home.operator.api("/me")).actor.name).toBe("omar");
    expect((await home.tree[0].api("/me")).actor.name).toBe("parent");
    expect(await whoIs(home.session)).toBe("dana");
    expect(await whoIs(await signIn("dana"))).toBe("dana");
    expect(await whoIs(await accept(home.operator.invitation))).toBe("omar");
  });

  test("a running agent's `curfew` is this version's, and calls as that agent", async () => {
    const agent = home.agents.find(({ name }) => name === "tmux-running");
    await curfew.cli("tell", agent.id, "curfew report --task upgraded --cost-usd 1");
    await expect.poll(async () => (await curfew.agent(agent)).task).toBe("upgraded");
  });

  test("the pending request is approved, ends the whole tree, and is announced with the webhook's secret", async () => {
    expect((await home.approver.cli("approve", home.requestId)).status).toBe(0);
    await expect.poll(() => curfew.phases(home.tree)).toEqual(["terminated", "terminated", "terminated"]);
    expect(home.tree.flatMap(({ directory }) => pidsIn(directory))).toEqual([]);
    const { received, secret } = home.webhook;
    const { body, headers } = await until(() =>
      received.find(({ body }) => body.includes("request.approved")),
    );
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ data: { requestId: home.requestId } });
  });

  test("the blocked kill goes on once the work is committed", async () => {
    expect((await curfew.operation(home.blockedKill)).status).toBe("blocked");
    curfew.commit(home.dirty.directory);
    await curfew.untilOperation(home.blockedKill, ({ status }) => status === "succeeded");
    expect(pidsIn(home.dirty.directory)).toEqual([]);
  });

  test("each agent can be brought back, told, hibernated, woken in its conversation, and killed", async () => {
    await curfew.api(`DELETE /users/${home.approver.id}`);
    async function tell(agent, ...words: string[]) {
      if (clis.some(({ cli }) => cli === agent.harness)) return say(curfew, agent, "one", ...words);
      if (agent.backend === "process") return curfew.untilPrinted(agent, "ready");
      await curfew.untilPrinted(agent, ">");
      const { error } = await curfew.api("/messages", {
        target: agent.id,
        text: `echo ${words.at(-1)}-$((6 * 7))`,
      });
      expect(error, agent.name).toBeUndefined();
      await curfew.untilPrinted(agent, `${words.at(-1)}-42`);
    }
    await Promise.all(
      home.agents.map(async (agent) => {
        if (agent.left !== "running")
          await succeed(curfew, agent.left === "pause" ? "unpause" : "wake", agent);
        await tell(agent, "two");
        await succeed(curfew, "hibernate", agent);
        expect(leftOf(agent), agent.name).toEqual([]);
        await succeed(curfew, "wake", agent);
        await tell(agent, "two", "three");
        await succeed(curfew, "kill", agent);
        expect(leftOf(agent), agent.name).toEqual([]);
      }),
    );
    await expect.poll(() => curfew.cgroups()).toEqual([]);
    expect((await curfew.cli("log", "verify")).integrity.problem).toBe(null);
  });

  test("version 0.1.0 refuses the upgraded database", async () => {
    await curfew.stop();
    curfew.bin = oldBin;
    await expect(curfew.start()).rejects.toThrow("written by a newer Curfew");
  });
});
