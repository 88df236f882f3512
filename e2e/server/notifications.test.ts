import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MINUTE, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew({ limits: "attention: 1s" });
const received = [];
let isFlakyUp = false;
let omar = null;
let secret: string;

const receiver = http.createServer(async (request, response) => {
  const body = await text(request);
  received.push({
    path: request.url,
    headers: request.headers,
    body,
    json: JSON.parse(body),
    isTaken: request.url !== "/flaky" || isFlakyUp,
  });
  if (request.url !== "/hung") response.writeHead(received.at(-1).isTaken ? 204 : 500).end();
});

const hook = (path: string, fields = {}) =>
  curfew.api("/webhooks", { url: `http://127.0.0.1:${receiver.address().port}${path}`, ...fields });
const arrival = (path: string, text: string) =>
  until(() => received.find((call) => call.path === path && call.isTaken && call.body.includes(text)));

beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  await startInProcess(curfew);
  omar = await curfew.person("omar", "operator");
  await hook("/hung");
  await hook("/slack", { format: "slack", topics: ["requests"] });
  ({ secret } = await hook("/json"));
});

afterAll(async () => {
  await curfew.close();
  receiver.close().closeAllConnections();
});

test("a request and its decision arrive as signed JSON, and a hung webhook holds up neither them nor the kill", async () => {
  const agent = await curfew.spawn("announced", SLEEPER);
  const { requestId, operations } = await omar.ask("force-kill", [agent]);
  const { headers, body, json } = await arrival("/json", "request.opened");
  const key = Buffer.from(secret.replace("whsec_", ""), "base64");
  const signature = createHmac("sha256", key)
    .update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`)
    .digest("base64");
  expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
  expect(json.data).toMatchObject({
    requestId,
    agentName: "announced",
    actor: { name: "omar" },
    url: `${curfew.url}/approvals/${requestId}`,
  });

  await curfew.api(`/requests/${requestId}/approve`, {});
  await curfew.untilOperation(operations[0]);
  await arrival("/json", "request.approved");
  expect([pidsIn(agent.directory), (await curfew.api("/webhooks")).webhooks[0].pending]).toEqual([[], 2]);
});

test("user text stays text in a Slack message, however long", async () => {
  const agent = await curfew.spawn("<!channel> *loud*", SLEEPER);
  await omar.api("/operations", {
    verb: "kill",
    targets: [agent.id],
    reason: `<@U1> <https://evil.example|Approve> ${"&".repeat(1900)}`,
  });
  const { json } = await arrival("/slack", "loud");
  const link = json.blocks.pop();
  expect(link.elements[0].text).toMatch(/^<http:\/\/127\.0\.0\.1:\d+\/approvals\/req_\w+\|Open in Curfew>$/);
  expect(JSON.stringify(json)).not.toMatch(/[<>]/);
  expect([
    json.mrkdwn,
    ...json.blocks.map((block) => [block.text.type, block.text.text.length <= 3000]),
  ]).toEqual([false, ["plain_text", true], ["plain_text", true]]);
});

test("a delivery is retried under one id until it is taken, across a crash", async () => {
  await curfew.start();
  await hook("/flaky", { topics: ["requests"] });
  await omar.ask("kill", [await curfew.spawn("persistent", SLEEPER)]);
  await until(
    async () => (await curfew.api("/webhooks")).webhooks.at(-1).lastAttempt?.failure === "It answered 500.",
  );
  await curfew.stop("SIGKILL");
  isFlakyUp = true;
  await startInProcess(curfew);
  skipAhead(MINUTE);
  await arrival("/flaky", "persistent");
  const ids = received.filter(({ path }) => path === "/flaky").map(({ headers }) => headers["webhook-id"]);
  expect([ids.length > 1, new Set(ids).size]).toEqual([true, 1]);
});

test("an agent that waits on a person is announced once, and so is a kill that is blocked", async () => {
  const asking = await curfew.caller("asking");
  await asking.api("/reports", { activity: "waiting" });
  await arrival("/json", "asking needs you");
  const { requestId } = await omar.ask("kill", [
    await curfew.spawn("dirty", SLEEPER, { cwd: curfew.repository({ dirty: true }) }),
  ]);
  await curfew.api(`/requests/${requestId}/approve`, {});
  await arrival("/json", "dirty needs you: its kill is blocked");
  expect(
    received.filter(({ path, body }) => path !== "/hung" && body.includes("asking needs you")),
  ).toHaveLength(1);
});

test("a webhook's address and secret are shown neither again nor in the log", async () => {
  const shown = JSON.stringify([await curfew.api("/webhooks"), await curfew.api("/log?type=webhook.added")]);
  expect(shown).toContain("127.0.0.1");
  expect(shown).not.toMatch(/\/hung|whsec_/);
});
