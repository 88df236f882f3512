import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { api } from "@/lib/api/router";
import { ROUTES as TABLE } from "@/lib/api/routes";
import { Curfew } from "../support/curfew";
import { ROOT } from "../support/sandbox";

// Written out apart from the product's own table, so that a change to either is noticed.
const ROLES = ["viewer", "operator", "approver", "admin"];
const from = (role: string) => ROLES.slice(ROLES.indexOf(role));
const [PEOPLE, OPERATORS, APPROVERS, ADMINS] = ROLES.map(from);
const andAgents = (roles: string[]) => [...roles, "agent"];

const ROUTES = new Map([
  [
    andAgents(PEOPLE),
    [
      "GET /agents",
      "GET /agents/find",
      "GET /agents/:id",
      "GET /agents/:id/conversation",
      "GET /agents/:id/wait",
      "GET /spend",
      "GET /messages",
      "GET /backends",
      "GET /impact",
      "GET /operations",
      "GET /operations/:id",
      "GET /requests",
      "GET /requests/:id",
      "GET /me",
      "GET /templates",
      "GET /fleet",
      "GET /openapi.json",
    ],
  ],
  [
    PEOPLE,
    [
      "GET /agents/:id/screen",
      "GET /agents/:id/processes",
      "GET /agents/:id/work",
      "GET /agents/:id/rescue",
      "GET /agents/:id/rescue/patch",
      "GET /agents/:id/rescue/drift",
      "GET /snapshots",
      "GET /requests/:id/impact",
      "GET /log",
      "GET /log/overview",
      "GET /log/agents",
      "GET /log/export",
      "POST /log/verify",
      "GET /log/integrity",
      "GET /log/texts/:id",
      "GET /events",
      "POST /sign-in-links",
      "GET /users",
      "GET /tokens",
      "POST /tokens",
      "DELETE /tokens/:id",
      "GET /workspaces",
      "GET /schedules",
      "GET /adoption-settings",
      "GET /standing-approvals",
      "GET /standing-approvals/own-agents",
      "GET /fleet/impact",
      "GET /policies/preview",
      "GET /metrics",
    ],
  ],
  [
    andAgents(OPERATORS),
    [
      "POST /agents",
      "POST /reports",
      "POST /messages",
      "POST /operations",
      "POST /operations/:id/cancel",
      "POST /requests/:id/cancel",
      "POST /fleet/stop",
      "POST /fleet/restore",
    ],
  ],
  [
    OPERATORS,
    [
      "POST /agents/:id/rescue/branch",
      "POST /agents/:id/rescue/restore",
      "POST /messages/:id/withdraw",
      "GET /adoptable",
      "POST /adoptions",
      "POST /dismissals",
      "PATCH /agents/:id",
      "POST /operations/:id/continue",
      "POST /fleet/pause",
      "POST /fleet/unpause",
      "POST /schedules/:id/skip",
      "POST /schedules/:id/put-off",
      "POST /agents/:id/keys",
      "POST /agents/:id/answer",
      "POST /agents/:id/read",
    ],
  ],
  [APPROVERS, ["POST /requests/:id/approve", "POST /requests/:id/reject"]],
  [
    ADMINS,
    [
      "POST /agents/:id/rescue/restart",
      "POST /requests/:id/override",
      "POST /log/purge",
      "POST /snapshots/prune",
      "POST /users",
      "PATCH /users/:id",
      "DELETE /users/:id",
      "POST /users/:id/invitation",
      "POST /templates",
      "DELETE /templates/:id",
      "POST /workspaces",
      "DELETE /workspaces/:id",
      "POST /standing-approvals",
      "POST /standing-approvals/own-agents",
      "DELETE /standing-approvals/:id",
      "GET /webhooks",
      "POST /webhooks",
      "POST /webhooks/:id/test",
      "DELETE /webhooks/:id",
      "POST /policies",
      "POST /schedules",
      "PATCH /schedules/:id",
      "DELETE /schedules/:id",
      "POST /demo",
      "POST /adoption-settings",
      "GET /backup",
    ],
  ],
]);

const ACTIONS = new Map([
  [PEOPLE, ["addToken", "removeToken", "setPassword", "signOut", "checkIntegrity"]],
  [
    andAgents(OPERATORS),
    ["startVerb", "cancelBlocked", "takeBack", "spawn", "tell", "stopFleet", "restoreFleet"],
  ],
  [
    OPERATORS,
    [
      "continueBlocked",
      "adopt",
      "dismiss",
      "rename",
      "setBudget",
      "withdraw",
      "press",
      "answer",
      "read",
      "branchRescue",
      "restoreRescue",
      "pauseFleet",
      "unpauseFleet",
      "skipCurfew",
      "putOffCurfew",
    ],
  ],
  [APPROVERS, ["approve", "reject"]],
  [
    ADMINS,
    [
      "override",
      "restartRescue",
      "tryDemo",
      "setAdoption",
      "addPerson",
      "changePerson",
      "removePerson",
      "invite",
      "setTemplate",
      "dropTemplate",
      "setWorkspace",
      "dropWorkspace",
      "addStanding",
      "dropStanding",
      "switchOwnAgents",
      "addHook",
      "testHook",
      "dropHook",
      "purge",
      "prune",
      "changePolicy",
      "newSchedule",
      "editSchedule",
      "dropSchedule",
    ],
  ],
]);

/** What Next.js serves besides REST. MCP has tests of its own. Pages under (dashboard) are guarded by its layout, and hold no data. */
const OUTSIDE_REST = [
  "/_global-error/page",
  "/_not-found/page",
  "/api/health/route",
  "/api/mcp/route",
  "/api/replica/route",
  "/icon.svg/route",
  "/invitation/accept/route",
  "/invitation/page",
  "/sign-in/link/route",
  "/sign-in/page",
  "/sign-in/password/route",
  "/sign-in/sso/callback/route",
  "/sign-in/sso/route",
];

const cases = (table) => [...table].flatMap(([allowed, names]) => names.map((name) => [name, allowed]));
const manifest = (name: string) => JSON.parse(fs.readFileSync(`${ROOT}/.next/server/${name}.json`, "utf8"));
const actionIds = () =>
  new Map(
    Object.entries(manifest("server-reference-manifest").node).map(([id, { exportedName }]) => [
      exportedName,
      id,
    ]),
  );

const curfew = new Curfew();
const tokens = { nobody: null };

beforeAll(async () => {
  await curfew.start();
  for (const role of ROLES) tokens[role] = (await curfew.person(`a ${role}`, role)).token;
  tokens.agent = (await curfew.caller("agent")).token;
});
afterAll(() => curfew.close());

/** Calls with input that names nothing, so that whoever gets past the check changes nothing. */
async function expectOnly(allowed: string[], call: (headers) => Promise<string>) {
  const verdicts = {};
  for (const [caller, token] of Object.entries(tokens))
    verdicts[caller] =
      (await call(token ? { authorization: `Bearer ${token}` } : {})).match(
        /UNAUTHENTICATED|PERMISSION_DENIED|INTERNAL/,
      )?.[0] ?? "let in";
  const expected = (caller) =>
    caller === "nobody" ? "UNAUTHENTICATED" : allowed.includes(caller) ? "let in" : "PERMISSION_DENIED";
  expect(verdicts).toEqual(
    Object.fromEntries(Object.keys(tokens).map((caller) => [caller, expected(caller)])),
  );
}

test("every route, server action and open page is listed here", () => {
  const routes = api.routes
    .filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path.replace("/api/v1", "")}`);
  const listed = (table) => [...table.values()].flat().sort();
  expect(routes.sort()).toEqual(listed(ROUTES));
  expect([...actionIds().keys()].sort()).toEqual(listed(ACTIONS));
  expect(
    Object.keys(manifest("app-paths-manifest"))
      .filter((path) => !/^\/(\(dashboard\)|api\/v1)/.test(path))
      .sort(),
  ).toEqual(OUTSIDE_REST);
});

test.each(cases(ROUTES))("%s is for %j", (route, allowed) => {
  const [method, path] = route.split(" ");
  const { input } = Object.values(TABLE)
    .flat()
    .find((one) => `${one.method.toUpperCase()} ${one.path}` === route);
  const body = input?.shape?.reason ? '{"reason": 1}' : "{}";
  return expectOnly(allowed, async (headers) => {
    const response = await fetch(`${curfew.url}/api/v1${path.replace(":id", "x")}`, {
      method,
      headers,
      body: method === "POST" ? body : undefined,
    });
    return response.ok ? String(await response.body.cancel()) : response.text();
  });
});

test.each(cases(ACTIONS))("the server action %s is for %j", async (name, allowed) => {
  const call = (headers) =>
    fetch(`${curfew.url}/`, {
      method: "POST",
      headers: { "next-action": actionIds().get(name), origin: curfew.url, ...headers },
      body: '[{"reason": 1}]',
    });
  await expectOnly(allowed, async (headers) => (await call(headers)).text());
  expect(
    (await call({ authorization: `Bearer ${curfew.token}`, origin: "http://evil.example" })).status,
  ).toBe(403);
});

test("a refusal is on record, with who and how", async () => {
  const viewer = curfew.as(tokens.viewer);
  await viewer.cli("kill", "agent", "--yes", "--reason", "curious");
  await viewer.api("/users", { name: "accomplice", role: "admin" });
  const { events } = await curfew.api("/log?actor=a viewer&limit=2");
  expect(events).toMatchObject([
    { type: "call.refused", channel: "api", data: { call: "POST /users", code: "PERMISSION_DENIED" } },
    { type: "operation.refused", channel: "cli", agentName: "agent", reason: "curious" },
  ]);
});
