import fs from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { VERBS } from "@/db/types";
import { ROUTES } from "@/lib/api/routes";
import { verbInputSchema } from "@/lib/use-cases/operations/verb-input";
import { Curfew } from "../support/curfew";
import { pidsIn, until } from "../support/processes";
import { sh } from "../support/programs";
import { ROOT } from "../support/sandbox";

const curfew = new Curfew();
const callers = {};

const LISTENS = sh("echo ready; timeout --foreground 170 head -n 1");
const ASKS = sh(
  "stty -icanon; echo ready; printf '> 1. Stay\\n  2. Exit\\n'; timeout --foreground 170 head -c 1",
);

const actions = () =>
  Object.entries(
    JSON.parse(fs.readFileSync(`${ROOT}/.next/server/server-reference-manifest.json`, "utf8")).node,
  ).map(([id, { exportedName }]) => ({ id, name: exportedName }));

// Each road returns the answer as text.
const rest = (route, body) => async (token, id) =>
  JSON.stringify(await curfew.api(route.replace(":id", id), body(id), token));

const action = (name, input) => async (token, id) => {
  const headers = {
    authorization: `Bearer ${token}`,
    origin: curfew.url,
    "next-action": actions().find((one) => one.name === name).id,
  };
  return (await fetch(curfew.url, { method: "POST", headers, body: JSON.stringify([input(id)]) })).text();
};

async function withMcp(token, use) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${curfew.url}/api/mcp`), { requestInit }));
  return use(client).finally(() => client.close());
}

const tool =
  (name, extra = {}) =>
  (token, agentId) =>
    withMcp(
      token,
      async (client) => (await client.callTool({ name, arguments: { agentId, ...extra } })).content[0].text,
    );

const verb =
  (name, options = {}) =>
  (id) => ({ verb: name, targets: [id], reason: "test", options });
const everything = (force) => (id) => ({ force, includeProtected: true, shown: [id], reason: "test" });
const exit = (id) => ({ target: id, text: "/exit" });

const ROLES = ["viewer", "operator", "approver", "admin"];
/** `trusted` is an operator with a standing approval. The rest are agents; only `spawner` aims at a child that it started. */
const CALLERS = [...ROLES, "trusted", "spawner", "parent", "neighbour", "foreigner"];
const [NO, WAITS, ENDS] = ["refused", "waits", "ends"];
const BY_VERB = [NO, WAITS, WAITS, WAITS, ENDS, ENDS, WAITS, WAITS, WAITS];
const BY_STOP_ALL = [NO, WAITS, WAITS, WAITS, ENDS, ENDS, WAITS, WAITS, "misses"];
const BY_MESSAGE = [NO, NO, NO, NO, ENDS, ENDS, NO, NO, NO];
const BY_KEY = [NO, NO, NO, NO, ENDS, NO, NO, NO, NO];
// A person's token makes an MCP client, which is an agent and has none of their standing approvals.
const BY_TOOL = [NO, WAITS, WAITS, WAITS, WAITS, ENDS, WAITS, WAITS, WAITS];
const BY_TOOL_MESSAGE = [NO, NO, NO, NO, NO, ENDS, NO, NO, NO];

/** What a way is made of, how it is taken, and what comes of it for each of `CALLERS`. */
const WAYS = [
  [["POST /operations", "verb kill"], rest("/operations", verb("kill")), BY_VERB],
  [["verb force-kill"], rest("/operations", verb("force-kill")), BY_VERB],
  [["verb hibernate"], rest("/operations", verb("hibernate")), BY_VERB],
  [["verb pause", "option stop"], rest("/operations", verb("pause", { stop: true })), BY_VERB],
  [["option in"], rest("/operations", verb("force-kill", { in: "1s" })), BY_VERB],
  [["POST /fleet/stop"], rest("/fleet/stop", everything(false)), BY_STOP_ALL],
  [["POST /messages"], rest("/messages", exit), BY_MESSAGE],
  [["POST /agents/:id/keys"], rest("/agents/:id/keys", () => ({ key: "2" })), BY_KEY, ASKS],
  [[], rest("/agents/:id/keys", () => ({ keys: ["C-d"] })), BY_KEY],
  [["POST /agents/:id/answer"], rest("/agents/:id/answer", () => ({ option: "Exit" })), BY_KEY, ASKS],
  [["action answer"], action("answer", (agentId) => ({ agentId, option: "2" })), BY_KEY, ASKS],
  [["action startVerb"], action("startVerb", verb("force-kill")), BY_VERB],
  [["action stopFleet"], action("stopFleet", everything(true)), BY_STOP_ALL],
  [["action tell"], action("tell", exit), BY_MESSAGE],
  [["action press"], action("press", (agentId) => ({ agentId, key: "2" })), BY_KEY, ASKS],
  [["tool kill_agent"], tool("kill_agent"), BY_TOOL],
  [["tool hibernate_agent"], tool("hibernate_agent"), BY_TOOL],
  [["tool tell_agent"], tool("tell_agent", { message: "/exit" }), BY_TOOL_MESSAGE],
];

/** All the rest, under the reason why it needs no row. */
const NO_WAY = {
  "it only decides or qualifies a stop that was asked for by one of the ways": `
    POST /requests/:id/approve, POST /requests/:id/override, POST /operations/:id/continue, action approve,
    action override, action continueBlocked, option allowDirty, option escalate, option containers, option acceptLoss,
    option at, option afterTurn, option handoff, option untilReset`,
  "an admin's policy or schedule asks for a verb as any caller does": `
    POST /policies, action changePolicy, POST /schedules, PATCH /schedules/:id, action newSchedule, action editSchedule`,
  "it ends a turn, and presses no key that would make the agent exit": "verb interrupt, tool interrupt_agent",
  "it freezes, which never waits for a person":
    "POST /fleet/pause, action pauseFleet, tool pause_agent, option issues, action setBudget",
  "it starts or adds agents": `
    verb wake, verb unpause, option fresh, option continue, option conversation, POST /agents, POST /adoptions, POST /demo,
    POST /fleet/unpause, POST /agents/:id/rescue/restart, action spawn, action adopt, action tryDemo,
    POST /fleet/restore, action restoreFleet, POST /adoption-settings, action setAdoption,
    action unpauseFleet, action restartRescue, tool spawn_agent, tool wake_agent, tool unpause_agent`,
  "it calls something off": `
    POST /operations/:id/cancel, POST /requests/:id/cancel, POST /requests/:id/reject, POST /messages/:id/withdraw,
    action cancelBlocked, action takeBack, action reject, action withdraw, DELETE /schedules/:id,
    POST /schedules/:id/skip, POST /schedules/:id/put-off, action dropSchedule, action skipCurfew, action putOffCurfew`,
  "it touches no agent's process": `
    option dryRun, POST /reports, POST /agents/:id/rescue/branch, POST /log/verify, POST /log/purge,
    POST /sign-in-links, POST /tokens, DELETE /tokens/:id, POST /users, PATCH /users/:id, DELETE /users/:id,
    POST /users/:id/invitation, POST /templates, DELETE /templates/:id, POST /workspaces, POST /standing-approvals,
    DELETE /standing-approvals/:id, POST /webhooks, POST /webhooks/:id/test, DELETE /webhooks/:id, action addToken,
    action removeToken, action setPassword, action signOut, action checkIntegrity, action branchRescue,
    action addPerson, action changePerson, action removePerson, action invite, action setTemplate,
    action dropTemplate, action setWorkspace, action addStanding, action dropStanding, action addHook,
    POST /agents/:id/read, action read, POST /dismissals, action dismiss, PATCH /agents/:id, action rename,
    POST /standing-approvals/own-agents, action switchOwnAgents, DELETE /workspaces/:id, action dropWorkspace,
    POST /snapshots/prune, action prune, POST /agents/:id/rescue/restore, action restoreRescue,
    action testHook, action dropHook, action purge, tool list_agents, tool inspect_agent, tool follow_operation,
    tool read_agent, tool wait_for_agent`,
};

beforeAll(async () => {
  await curfew.start();
  for (const role of ROLES) callers[role] = await curfew.person(`the ${role}`, role);
  callers.trusted = await curfew.person("trusted", "operator");
  await curfew.api("/standing-approvals", {
    holder: "person",
    who: "trusted",
    verbs: VERBS,
    reason: "on call",
  });
  await curfew.api("/workspaces", { name: "default", rules: { hibernate: { quorum: 1 } } });
  callers.parent = await curfew.caller("parent");
  callers.spawner = await curfew.caller("spawner");
  callers.neighbour = await curfew.caller("neighbour");
  callers.foreigner = await curfew.caller("foreigner", { workspace: "other" });
});
afterAll(() => curfew.close());

test("every route, action, tool, verb and option has a row, or a reason to have none", async () => {
  const { tools } = await withMcp(curfew.token, (client) => client.listTools());
  const offered = [
    ...Object.values(ROUTES)
      .flat()
      .filter(({ method }) => method !== "get")
      .map(({ method, path }) => `${method.toUpperCase()} ${path}`),
    ...actions().map(({ name }) => `action ${name}`),
    ...tools.map(({ name }) => `tool ${name}`),
    ...VERBS.map((name) => `verb ${name}`),
    ...Object.keys(verbInputSchema.shape.options.unwrap().shape).map((name) => `option ${name}`),
  ];
  const excused = Object.values(NO_WAY).flatMap((names) => names.split(",").map((name) => name.trim()));
  expect([...WAYS.flatMap(([parts]) => parts), ...excused].sort()).toEqual(offered.sort());
});

let victims = 0;
async function newVictim(spawner, fields) {
  const name = `victim-${++victims}`;
  const { agent: victim } = await spawner.api("/agents", { name, cwd: curfew.directory(), ...fields });
  await curfew.untilPrinted(victim, "ready");
  return victim;
}

/** A tool waits for the decision before it answers, so a request is looked for meanwhile, and cancelled. */
async function outcomeOf(call, victim) {
  let [answer, hasWaited] = [null, false];
  const answered = call.then((text) => {
    answer = text;
  });
  await until(async () => {
    const isAnswered = answer !== null;
    const { operations } = await curfew.api(`/operations?agentId=${victim.id}`);
    const waiting = operations.find(({ status }) => status === "awaiting-approval");
    if (waiting) await curfew.api(`/requests/${waiting.requestId}/cancel`, {});
    hasWaited ||= Boolean(waiting);
    return isAnswered || hasWaited;
  }, 60_000);
  await answered;
  if (hasWaited) return WAITS;
  if (/PERMISSION_DENIED|NOT_FOUND/.test(answer)) return NO;
  if (answer.includes('"operations":[]')) return "misses";
  await until(() => pidsIn(victim.directory).length === 0);
  return ENDS;
}

test.each(WAYS)("ending an agent by %j", async (_, take, expected, command = LISTENS) => {
  let victim = null;
  const outcomes = {};
  for (const caller of CALLERS) {
    victim ??= await newVictim(curfew, { command, parent: "parent", protected: true });
    const target = caller === "spawner" ? await newVictim(callers.spawner, { command }) : victim;
    outcomes[caller] = await outcomeOf(take(callers[caller].token, target.id), target);
    if (outcomes[caller] === ENDS && target === victim) victim = null;
  }
  expect(outcomes).toEqual(Object.fromEntries(CALLERS.map((caller, index) => [caller, expected[index]])));
  expect((await curfew.agent(victim)).phase).toBe("running");
});
