import fs from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { say, setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew({ grace: "10s" });
let modelUrl: string;
let requests = [];

beforeAll(async () => {
  modelUrl = await startModel(curfew, "0", (request) => requests.push(request));
  await curfew.start();
});
afterAll(() => curfew.close());
afterEach(async () => {
  for (const agent of (await curfew.api("/agents")).agents) await curfew.perform("force-kill", agent);
  requests = [];
});

async function start(name: string, command: string[]) {
  const cwd = curfew.repository();
  const env = setUpCli(name, curfew.directory(), modelUrl, cwd);
  return { ...(await curfew.spawn(name, command, { cwd, env })), home: env.HOME };
}

const seen = (agent, pick = (view) => view) =>
  expect.poll(async () => pick(await curfew.agent(agent)), { timeout: 60_000 });
const tell = (agent, text) => curfew.api("/messages", { target: agent.id, text });

/** A request with no tools is the CLI's own errand, such as making a title, and is in no message. */
const served = (withErrands = false) =>
  requests.filter(
    ({ hasTools, isRefused, url }) => (hasTools || withErrands) && !isRefused && !/count/.test(url),
  ).length;

async function expectServed(agent, each, withErrands = false) {
  await seen(agent, ({ spend }) =>
    Object.entries(each).map(([kind, count]) => spend?.[kind] / count - served(withErrands)),
  ).toEqual(Object.keys(each).map(() => 0));
}

const CLAUDE = { inputTokens: 10, outputTokens: 5, cacheReadTokens: 300, cacheWriteTokens: 20 };

test("Claude Code: tokens are those served, through a subagent, a wake and /clear, and the cost is its own", async () => {
  const agent = await start("claude", ["claude", "--model", "claude-sonnet-4-5", "--allowedTools=Bash"]);
  await curfew.untilActivity(agent, "idle");
  await tell(agent, "Mend the build SUB:6");
  await until(() => requests.filter(({ markers }) => markers?.at(-1) === "STUCK:6").length >= 7, 60_000);
  await seen(agent).toMatchObject({
    activity: "idle",
    task: "Mend the build SUB:6",
    subagents: [{ name: "Mend the tests" }],
  });
  await curfew.perform("hibernate", agent);
  await expectServed(agent, CLAUDE, true);
  const { conversationId, spend, task } = await curfew.agent(agent);
  const [project] = fs.readdirSync(`${agent.home}/.claude/projects`);
  const own = fs
    .readFileSync(`${agent.home}/.claude/projects/${project}/${conversationId}.jsonl`, "utf8")
    .split("\n")
    .findLast((line) => line.includes('"cost-state"'));
  expect(spend.costUsd).toBeCloseTo(JSON.parse(own).totalCostUSD, 8);
  expect([task, spend.isEstimate]).toEqual(["Mend the build SUB:6", false]);

  await curfew.perform("wake", agent);
  await tell(agent, "/clear");
  await seen(agent, (view) => view.conversationId).not.toBe(conversationId);
  await say(curfew, agent, "anew");
  await tell(agent, "ERR:credit");
  await seen(agent).toMatchObject({
    alerts: [{ kind: "failing", detail: expect.stringContaining("no credit") }],
  });
  const { items } = await curfew.api(`/agents/${agent.id}/conversation`);
  expect(
    items.filter(({ kind, isFromCurfew }) => kind === "prompt" && !isFromCurfew).map(({ text }) => text),
  ).toEqual(["Mend the build SUB:6", "SAY:anew", "ERR:credit"]);
  await curfew.type(agent, "/exit");
  await curfew.untilPrinted(agent, "/exit");
  await curfew.type(agent, "Enter");
  await seen(agent).toMatchObject({ phase: "exited" });
  await expectServed(agent, CLAUDE, true);
});

test("every round of a script that runs `claude -p` is counted", async () => {
  const agent = await start("claude", [
    "sh",
    "-c",
    "for n in $(seq 100); do [ -e seen ] || claude -p SAY:round$n; done; claude -p SAY:last; touch over; sleep 120",
  ]);
  // Only a round that is caught running shows which CLI the script uses. Those before it count too.
  await seen(agent, ({ spend }) => spend?.outputTokens ?? 0).toBeGreaterThan(0);
  await until(() => served() >= 2, 90_000);
  fs.writeFileSync(`${agent.directory}/seen`, "");
  await until(() => fs.existsSync(`${agent.directory}/over`), 90_000);
  await expectServed(agent, CLAUDE, true);
  await seen(agent).toMatchObject({ task: "SAY:last" });
});

test("Codex: a loop is seen and goes, and tokens are those served, through a fork", async () => {
  const agent = await start("codex", ["codex", "--sandbox", "danger-full-access"]);
  await curfew.untilActivity(agent, "idle");
  await tell(agent, "Find the file STUCK:5000");
  await seen(agent).toMatchObject({
    task: "Find the file STUCK:5000",
    alerts: [
      { kind: "looping", detail: expect.stringContaining("“ls missing.txt” has failed the same way") },
    ],
  });
  await curfew.type(agent, "Escape");
  await seen(agent).toMatchObject({ activity: "idle", alerts: [] });
  // The response that it interrupted may have been served and never recorded.
  const lost = served() - (await curfew.agent(agent)).spend.outputTokens / 5;
  expect([0, 1]).toContain(lost);
  if (lost)
    requests.splice(
      requests.findLastIndex(({ hasTools }) => hasTools),
      1,
    );

  const { conversationId } = await curfew.agent(agent);
  await tell(agent, "/fork");
  await curfew.untilPrinted(agent, "Where should the forked conversation run?");
  await curfew.type(agent, "Enter");
  await seen(agent, (view) => view.conversationId).not.toBe(conversationId);
  await say(curfew, agent, "5000", "forked");
  await expectServed(agent, { inputTokens: 6, outputTokens: 5, cacheReadTokens: 4 });
  await tell(agent, "ERR:credit");
  await seen(agent).toMatchObject({ alerts: [{ kind: "failing" }], spend: { costUsd: null } });
});

test.each(["gemini", "opencode"].filter((name) => process.env.TEST_AGENT_CLIS?.includes(name)))(
  "%s: its task, loop, tokens and errors are read, also in a new conversation",
  async (name) => {
    const agent = await start(name, name === "gemini" ? [name, "--yolo"] : [name, "--auto"]);
    await curfew.untilActivity(agent, "idle", 60_000);
    await tell(agent, "Find the file STUCK:40");
    await seen(agent).toMatchObject({ task: "Find the file STUCK:40", alerts: [{ kind: "looping" }] });
    await seen(agent).toMatchObject({ activity: "idle", alerts: [] });
    await expectServed(agent, { inputTokens: 10, outputTokens: 5 });
    expect((await curfew.api(`/agents/${agent.id}/conversation`)).items).toMatchObject([
      { kind: "prompt" },
      { text: "ls missing.txt", isError: true, count: 40 },
      { text: "MOCK-40 seen=40" },
    ]);
    await tell(agent, name === "gemini" ? "/clear" : "/new");
    // The first Enter leaves the command in its list of suggestions.
    await curfew.untilPrinted(agent, name === "gemini" ? "start a new session" : "New session");
    await curfew.type(agent, "Enter");
    await say(curfew, agent, "anew");
    await expectServed(agent, { inputTokens: 10, outputTokens: 5 });
    await tell(agent, "ERR:credit");
    await seen(agent).toMatchObject({ alerts: [{ kind: "failing" }] });
  },
);
