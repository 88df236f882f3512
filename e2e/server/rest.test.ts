import { afterAll, beforeAll, expect, test } from "vitest";
import { ROUTES } from "@/lib/api/routes";
import { HOUR, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew();
curfew.env.CURFEW_LOG_LEVEL = "info";
beforeAll(() => curfew.start());
afterAll(() => curfew.close());

const withKey = (key: string, route: string, body, token = curfew.token) =>
  curfew.api(route, body, token, { "Idempotency-Key": key });
const ALL_ROUTES = Object.values(ROUTES).flat();

test("a retry with the same key does not kill the namesake that has taken its target's place, even after a crash", async () => {
  await curfew.spawn("phoenix", SLEEPER);
  const kill = { verb: "force-kill", targets: ["phoenix"], reason: "once" };
  const first = await withKey("kill-1", "/operations", kill);
  await curfew.untilOperation(first.operations[0]);
  const namesake = await curfew.spawn("phoenix", SLEEPER);
  await curfew.stop("SIGKILL");
  await curfew.start();
  expect(await withKey("kill-1", "/operations", kill)).toEqual(first);
  expect((await withKey("kill-1", "/operations", { ...kill, reason: "other" })).error.message).toContain(
    "different request",
  );
  expect([(await curfew.agent(namesake)).operationId, pidsIn(namesake.directory).length]).toEqual([null, 1]);
});

test("retries that overlap act once, a refusal frees its key, and a key is its caller's own", async () => {
  const spawn = { name: "single", command: SLEEPER, cwd: curfew.directory() };
  expect((await withKey("spawn-1", "/agents", { ...spawn, name: "" })).httpStatus).toBe(400);
  const answers = await Promise.all([1, 2, 3].map(() => withKey("spawn-1", "/agents", spawn)));
  expect(new Set(answers.map(({ agent }) => agent.id)).size).toBe(1);
  const vera = await curfew.person("vera", "viewer");
  const tokens = [
    await withKey("token-1", "/tokens", {}),
    await withKey("token-1", "/tokens", {}),
    await withKey("token-1", "/tokens", {}, vera.token),
  ].map(({ token }) => token);
  expect([tokens[0] === tokens[1], tokens[0] === tokens[2]]).toEqual([true, false]);
});

test("the OpenAPI document has every route, and real answers fit the shapes that it gives", async () => {
  const document = await curfew.api("/openapi.json");
  expect(Object.values(document.paths).flatMap(Object.keys)).toHaveLength(ALL_ROUTES.length);
  expect(document.paths["/operations"].post.requestBody.content["application/json"].schema.required).toEqual([
    "verb",
    "targets",
  ]);
  const references = JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g);
  expect(
    [...references].map(([, name]) => name).filter((name) => !document.components.schemas[name]),
  ).toEqual([]);

  const agent = await curfew.caller("sample", { cwd: curfew.repository({ dirty: true }) });
  const { requestId, operations } = await agent.api("/operations", { verb: "kill", targets: ["single"] });
  const ids = { agents: agent.id, operations: operations[0].id, requests: requestId };
  const queries = {
    "/agents/find": "?target=sample",
    "/impact": "?target=sample&verb=kill",
    "/fleet/impact": "?verb=kill",
    "/policies/preview": "?workspace=default&policy=run-time&limit=1s",
  };
  for (const { path, answer } of ALL_ROUTES.filter(
    ({ method, answer }) => method === "get" && typeof answer !== "string",
  )) {
    const body = await curfew.api(path.replace(":id", ids[path.split("/")[1]]) + (queries[path] ?? ""));
    const { data, error } = answer.safeParse(body);
    expect([path, body.error, error?.issues]).toEqual([path, undefined, undefined]);
    // Parsing drops each field that the shape does not describe.
    if (path !== "/openapi.json") expect([path, { ...data, httpStatus: 200 }]).toEqual([path, body]);
  }
});

test.each([
  ["/operations", "operations"],
  ["/log", "events"],
  ["/agents", "agents"],
])("paging through %s gives each item once", async (path, key) => {
  const whole = (await curfew.api(`${path}?limit=1000`))[key];
  const paged = [];
  for (let next = ""; next !== null; ) {
    const page = await curfew.api(`${path}?limit=1${next && `&cursor=${next}`}`);
    paged.push(...page[key]);
    ({ next } = page);
  }
  const idOf = ({ id, seq }) => id ?? seq;
  expect([whole.length > 1, paged.map(idOf)]).toEqual([true, whole.map(idOf)]);
});

test("metrics count the fleet and its operations, and the server's log is JSON without secrets", async () => {
  await curfew.perform("pause", await curfew.spawn("counted", SLEEPER, { workspace: 'say "hi"' }));
  const scrape = async () =>
    (
      await fetch(`${curfew.url}/api/v1/metrics`, { headers: { authorization: `Bearer ${curfew.token}` } })
    ).text();
  await scrape();
  expect((await scrape()).split("\n")).toEqual(
    expect.arrayContaining([
      'curfew_operations_total{verb="pause",outcome="succeeded"} 1',
      'curfew_agents{workspace="say \\"hi\\"",backend="tmux",phase="paused",activity="unknown"} 1',
      "curfew_requests_pending 1",
    ]),
  );

  await until(() => curfew.output.includes('"type":"agent.paused"'));
  const lines = curfew.output
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ level: "info", method: "POST", path: "/api/v1/operations", status: 200 }),
  );
  expect(curfew.output).not.toContain("cfw_");
});

test("beyond a limit a call is refused with that limit, and a flooding agent crowds out nobody", async () => {
  // From here on no test reads the server's output.
  delete curfew.env.CURFEW_LOG_LEVEL;
  await startInProcess(curfew);
  const refusal = async (route: string, body) => (await curfew.api(route, body)).error.message;
  expect(await refusal("/operations", { verb: "kill", targets: Array(2001).fill("x") })).toContain(
    "at most 2000",
  );
  expect(await refusal("/operations", { verb: "kill", targets: ["x"], reason: "x".repeat(2001) })).toContain(
    "at most 2000",
  );
  expect(await refusal("/operations", { reason: "x".repeat(2 ** 21) })).toContain("larger than 2 MB");
  let parent: string;
  for (let depth = 1; depth <= 20; depth++)
    parent = (await curfew.spawn(`level-${depth}`, SLEEPER, { parent, backend: "process" })).id;
  expect(await refusal("/agents", { name: "deeper", command: SLEEPER, parent })).toContain("20 deep");

  const flooder = await curfew.caller("flooder");
  const statuses = [];
  for (let n = 0; n < 605; n++)
    statuses.push((await flooder.api("/reports", { activity: "wrong" })).httpStatus);
  expect(statuses.indexOf(429)).toBe(600);
  expect((await curfew.api("/log?actor=flooder&type=call.refused")).events).toHaveLength(1);
  expect((await curfew.perform("force-kill", flooder)).status).toBe("succeeded");
});

test("every route refuses a field that it does not know", async () => {
  for (const { method, path } of ALL_ROUTES) {
    const route = `${method.toUpperCase()} ${path.replace(":id", "x")}`;
    const hasBody = method === "post" || method === "patch";
    const { error } = await (hasBody
      ? curfew.api(route, { dry_run: true })
      : curfew.api(`${route}?dry_run=1`));
    expect([route, error?.code, error?.message]).toEqual([
      route,
      "INVALID_ARGUMENT",
      expect.stringContaining("dry_run"),
    ]);
  }
});

test("a missing agent, an expired token and a service kill with no target give their codes and a hint, in the CLI and in REST", async () => {
  const { token } = await curfew.api("/tokens", { expiresIn: "1h" });
  skipAhead(HOUR);
  const expired = curfew.as(token);
  const answers = [
    [
      await curfew.cli("kill", "missing", "--yes"),
      await curfew.api("/operations", { verb: "kill", targets: ["missing"] }),
    ],
    [
      await expired.cli("kill", "single", "--yes"),
      await expired.api("/operations", { verb: "kill", targets: ["single"] }),
    ],
    [
      await curfew.cli("kill", "--service", "--yes"),
      await curfew.api("/operations", { verb: "kill", kind: "service", targets: [] }),
    ],
  ];
  expect(answers.map((pair) => pair.map(({ error }) => [error.code, error.hint.length > 10]))).toEqual(
    ["NOT_FOUND", "UNAUTHENTICATED", "INVALID_ARGUMENT"].map((code) => Array(2).fill([code, true])),
  );
});
