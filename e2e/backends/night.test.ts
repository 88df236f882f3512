// The real Claude Code and Codex, in the states that an evening finds them in.
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { pidsIn, until } from "../support/processes";
import { untilQuiet } from "../support/promises";
import { setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew({ grace: "10s" });
const requests = [];
let modelUrl: string;

beforeAll(async () => {
  modelUrl = await startModel(curfew, "0", (request) => requests.push(request));
  await curfew.start();
});
afterAll(() => curfew.close());

describe.each(["claude", "codex"])("the real %s", (cli) => {
  const callsOf = ({ name }) =>
    requests.filter(({ markers }) => markers.includes(`SAY:${cli}_${name}`)).length;
  const hasAlert = ({ alerts }) => alerts.length > 0;
  const isWaiting = ({ activity }) => activity === "waiting";
  const STATES = {
    idle: ["", (agent) => agent.activity === "idle"],
    busy: ["WORK:on", (agent) => callsOf(agent) > 3],
    limited: ["ERR:limit", hasAlert],
    broke: ["ERR:credit", hasAlert],
    permission: ["RUN:touch", isWaiting],
    // Codex asks such a question only in its plan mode.
    ...(cli === "claude" && { asking: ["ASK:db", isWaiting] }),
  };

  async function spawn(name: string, [marker, isThere], workspace: string) {
    const cwd = curfew.repository();
    const prompt = `SAY:${cli}_${name} ${marker}`;
    const rights =
      cli === "claude"
        ? ["--allowedTools=Bash(sleep:*),Bash(echo:*)"]
        : ["-s", name === "permission" ? "read-only" : "danger-full-access"];
    // Neither offers its to-do list to every model.
    const todos = cli === "codex" ? ["-c", "tools.update_plan.enabled=true"] : [];
    const env = {
      ...setUpCli(cli, curfew.directory(), modelUrl, cwd),
      CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
      ENABLE_TOOL_SEARCH: "false",
    };
    const agent = await curfew.spawn(name, [cli, ...rights, ...todos, prompt], { cwd, workspace, env });
    await until(async () => callsOf(agent) > 0 && isThere(await curfew.agent(agent)), 120_000);
    return agent;
  }

  async function perform(verb: string, agents, options = {}) {
    const { operations } = await curfew.as(curfew.token).ask(verb, agents, options);
    const ended = await Promise.all(operations.map((operation) => curfew.untilOperation(operation)));
    for (const { status, steps } of ended) expect(status, JSON.stringify(steps)).toBe("succeeded");
    await untilQuiet(curfew);
    return Object.fromEntries(ended.map((operation) => [operation.agentName, operation.receipt]));
  }

  test("all sleep with nobody there and no model call, carry on where they had not finished, and are killed", {
    timeout: 600_000,
  }, async () => {
    const cast = {};
    for (const [name, state] of Object.entries(STATES)) cast[name] = await spawn(name, state, cli);
    const { idle, busy, permission, limited, broke } = cast;
    const all = Object.values(cast);
    const idleCalls = callsOf(idle);

    const receipts = await perform("hibernate", all);
    for (const agent of all) {
      const { handoff, wasMidTurn } = receipts[agent.name];
      expect([agent.name, handoff.by, wasMidTurn, pidsIn(agent.directory)]).toEqual([
        agent.name,
        "curfew",
        agent !== idle,
        [],
      ]);
      expect(handoff.text).toContain(`> SAY:${cli}_${agent.name}`);
    }
    expect(receipts.idle.handoff.text).toContain(`> MOCK-${cli}_idle`);
    expect(receipts.busy.handoff.text).toContain("[ ] Mend the invoices");
    expect(receipts.permission.question).toMatchObject({
      isDeclined: true,
      text: expect.stringContaining("touch ran.txt"),
    });

    const before = new Map(all.map((agent) => [agent, callsOf(agent)]));
    await perform("wake", all, { continue: true });
    for (const agent of [limited, broke, permission])
      await until(() => callsOf(agent) > before.get(agent), 60_000);
    await until(() => callsOf(busy) > before.get(busy) + 2, 60_000);
    expect(callsOf(idle)).toBe(idleCalls);

    await perform("interrupt", [busy]);
    await curfew.untilActivity(busy, "idle");
    await curfew.untilActivity(permission, "idle");
    await curfew.api("/messages", { target: permission.id, text: "RUN:touch" });
    await curfew.untilActivity(permission, "waiting");
    await until(async () => hasAlert(await curfew.agent(limited)), 60_000);
    const killed = await perform("kill", [idle, permission, limited]);
    expect([killed.idle, killed.permission, killed.limited].map(({ handoff }) => handoff.by)).toEqual([
      "agent",
      "agent",
      "curfew",
    ]);
    expect([killed.permission.question.isDeclined, fs.existsSync(`${permission.directory}/ran.txt`)]).toEqual(
      [true, false],
    );
    await perform("force-kill", all);
  });
});
