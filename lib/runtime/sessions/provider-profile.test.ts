import { once } from "node:events";
import http from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readProfile } from "./provider-profile";

// The access token is the claims that userinfo answers with. A real provider is in `single-sign-on.spec.ts`.
const server = http.createServer(({ url, headers }, response) => {
  const claims = headers.authorization?.replace("Bearer ", "");
  if (claims === "down") return response.writeHead(503).end();
  response.end(
    url === "/userinfo" ? Buffer.from(claims, "base64url") : `{"userinfo_endpoint": "${address()}/userinfo"}`,
  );
});
const address = () => `http://127.0.0.1:${server.address().port}`;
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => server.close().closeAllConnections());

const DANA = { sub: "dana", email: "dana@example.com" };
const encode = (claims: object) => Buffer.from(JSON.stringify({ ...DANA, ...claims })).toString("base64url");
const read = (signed: object, userinfo: object | null, trustEmail = false) =>
  readProfile(
    { idToken: `head.${encode(signed)}.signature`, accessToken: userinfo ? encode(userinfo) : "down" },
    { discoveryUrl: address(), trustEmail, signal: AbortSignal.timeout(60_000) },
  );

test.each([
  ["only userinfo verifies it", {}, { email_verified: true }, true],
  ["userinfo verifies it in text", {}, { email_verified: "true" }, true],
  ["userinfo denies it in text", {}, { email_verified: "false" }, false],
  ["neither says", {}, {}, false],
  ["the ID token denies it", { email_verified: false }, { email_verified: true }, false],
  ["the ID token verifies it, and userinfo is down", { email_verified: true }, null, true],
  ["userinfo verifies no address", {}, { email: null, email_verified: true }, false],
  ["it only lower-cases to ASCII", { email: "\u212aim@example.com", email_verified: true }, null, false],
])("an address is verified or not when %s", async (_, signed, userinfo, isVerified) => {
  expect((await read(signed, userinfo)).emailVerified).toBe(isVerified);
});

test("userinfo vouches only for its own subject and address", async () => {
  await expect(read({}, { sub: "lee", email_verified: true })).rejects.toThrow("another subject");
  expect((await read({}, { email: "lee@example.com", email_verified: true })).email).toBe("lee@example.com");
});

test("a userinfo endpoint that is down is an error, unless every address is trusted", async () => {
  await expect(read({}, null)).rejects.toThrow("answered 503");
  expect((await read({}, null, true)).emailVerified).toBe(true);
});
