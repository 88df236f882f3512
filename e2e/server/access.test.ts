import fs from "node:fs";
import http from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { api } from "@/lib/api/router";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew({ config: "url: https://curfew.example\n" });
let cookie: string;

/** node:http, because fetch will not send a Host of our choosing. */
function send(path: string, headers = {}, method = "GET") {
  return new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = http.request(curfew.url + path, { method, headers }, (response) =>
      resolve(response.destroy()),
    );
    request.on("error", reject).end();
  });
}

const newLinkPath = async () => (await curfew.cli("open")).url.replace("https://curfew.example", "");

beforeAll(async () => {
  await curfew.start();
  cookie = (await send(await newLinkPath())).headers["set-cookie"][0].split(";")[0];
});
afterAll(() => curfew.close());

const ROUTES = api.routes
  .filter(({ method }) => method !== "ALL")
  .map(({ method, path }) => [method, path.replace(/:\w+/, "x")]);

test.each(ROUTES)("%s %s refuses no credentials, a wrong token, and another origin", async (method, path) => {
  const statusWith = async (headers) => (await send(path, headers, method)).statusCode;
  expect(await statusWith({})).toBe(401);
  expect(await statusWith({ authorization: "Bearer cfw_wrong" })).toBe(401);
  expect(await statusWith({ cookie: `${cookie.split("=")[0]}=forged` })).toBe(401);
  expect(await statusWith({ cookie, origin: "http://evil.example" })).toBe(403);
});

test.each(["/history", "/agents/x", "/operations/x", "/approvals", "/settings/people"])(
  "the page %s sends a stranger to sign in, and back afterwards",
  async (path) => {
    expect((await send(path)).headers.location).toBe(`/sign-in?next=${encodeURIComponent(path)}`);
  },
);

test.each([
  ["a rebound host name", { host: "evil.example" }, 403],
  ["another port of this machine", { origin: "http://127.0.0.1:1" }, 403],
  ["a sandboxed page", { origin: "null" }, 403],
  ["an image on another site", { "sec-fetch-site": "same-site", "sec-fetch-dest": "image" }, 403],
  ["localhost", { host: "localhost:9999" }, 200],
  ["the configured address", { host: "curfew.example", origin: "https://curfew.example" }, 200],
])("a request from %s", async (_, headers, status) => {
  expect((await send("/api/v1/agents", { cookie, ...headers })).statusCode).toBe(status);
});

test("a sign-in link works once, and a preview of it does not count", async () => {
  const link = await newLinkPath();
  await send(link, {}, "HEAD");
  const [first, second] = [await send(link), await send(link)];
  expect(first.headers["set-cookie"][0]).toMatch(/HttpOnly.*SameSite=Lax/i);
  expect([second.headers["set-cookie"], second.headers.location]).toEqual([undefined, "/sign-in?link=spent"]);
});

test("pages carry a content security policy with a new nonce each time", async () => {
  const policies = await Promise.all(
    [1, 2].map(async () => (await send("/", { cookie })).headers["content-security-policy"]),
  );
  expect(policies[0]).toMatch(
    /default-src 'none'; script-src 'nonce-[^']+' 'strict-dynamic';.*frame-ancestors 'none'/,
  );
  expect(policies[0]).not.toBe(policies[1]);
});

test("health needs no token, the server listens on loopback only, and its state is private", async () => {
  expect((await send("/api/health")).statusCode).toBe(200);
  const port = Number(new URL(curfew.url).port).toString(16).toUpperCase().padStart(4, "0");
  expect(fs.readFileSync("/proc/net/tcp", "utf8")).toContain(`0100007F:${port} 00000000:0000 0A`);
  expect([curfew.home, `${curfew.home}/client.json`].map((file) => fs.statSync(file).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

test("an agent's environment reaches neither the API nor the database", async () => {
  const agent = await curfew.spawn("secretive", SLEEPER, { env: { API_KEY: "sk-very-secret" } });
  expect(fs.statSync(`${curfew.home}/launches/${agent.id}.json`).mode & 0o777).toBe(0o600);
  const answers = [
    await curfew.api(`/agents/${agent.id}/processes`),
    await curfew.perform("kill", agent),
    await curfew.agent(agent),
    await curfew.events(agent),
  ];
  expect(JSON.stringify(answers)).not.toContain("sk-very-secret");
  const holders = fs
    .readdirSync(`${curfew.home}/database`, { recursive: true, withFileTypes: true })
    .filter(
      (entry) =>
        entry.isFile() &&
        fs.readFileSync(`${entry.parentPath ?? entry.path}/${entry.name}`).includes("sk-very-secret"),
    );
  expect(holders).toEqual([]);
});

test("the stream carries lifecycle events, replays missed ones, and does not keep the server from stopping", async () => {
  const { seq } = (await curfew.api("/log?limit=1")).events[0];
  await curfew.spawn("missed", SLEEPER);
  const response = await fetch(`${curfew.url}/api/v1/events`, {
    headers: { cookie, "last-event-id": String(seq) },
  });
  const chunks = [];
  const reading = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void chunks.push(text) }))
    .catch(() => {});
  await curfew.spawn("announced", SLEEPER);
  const received = await until(() => chunks.join("").includes("announced") && chunks.join(""));
  expect(received).toContain(`id: ${seq + 1}\nevent: log\n`);
  expect(received).toContain("event: change");
  await curfew.stop();
  await reading;
  expect(curfew.server.exitCode).toBe(0);
});
