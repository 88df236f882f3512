import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { PASSWORD, signInForms } from "../support/sign-in";

const curfew = new Curfew();
curfew.env.SERVER_KEY = "from-the-server";
beforeAll(() => curfew.start());
afterAll(() => curfew.close());

const { accept, signIn, whoIs } = signInForms(curfew);

/** Resolves with all that the stream said, once the server has closed it. */
async function listen(headers) {
  const response = await fetch(`${curfew.url}/api/v1/events`, { headers });
  return { heard: response.text() };
}

test("an invitation sets a password once, and a new one replaces the password and its sessions", async () => {
  const { invitation } = await curfew.cli(
    "users",
    "add",
    "Dana Ø",
    "--role",
    "approver",
    "--email",
    "Dana@Example.com",
  );
  expect((await accept(invitation, "short")).location).toContain("weak-password");
  const first = await accept(invitation);
  expect([
    await whoIs(first),
    await whoIs(await signIn("dana ø")),
    await whoIs(await signIn("dana@example.com")),
  ]).toEqual(Array(3).fill("Dana Ø"));
  expect((await accept(invitation)).location).toContain("invitation-spent");

  await accept((await curfew.cli("users", "invite", "Dana Ø")).invitation, "another password");
  expect([await whoIs(first), (await signIn("Dana Ø")).cookie]).toEqual([undefined, undefined]);
});

test("nobody can sign up, take another's name, or be sent to another site after signing in", async () => {
  expect((await fetch(`${curfew.url}/api/auth/sign-up/email`, { method: "POST", body: "{}" })).status).toBe(
    404,
  );
  expect((await signIn("stranger@example.com")).location).toContain("wrong-password");
  await accept((await curfew.person("lee", "viewer")).invitation);
  expect((await curfew.cli("users", "add", "LEE", "--role", "admin")).error.code).toBe("CONFLICT");
  for (const next of ["//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"])
    expect((await signIn("lee", PASSWORD, next)).location).toBe("/");
  expect((await signIn("lee", PASSWORD, "/history?tab=log")).location).toBe("/history?tab=log");
});

test("guesses at a password are limited, even all at once, and lock nobody else out", async () => {
  await accept((await curfew.person("guessed", "viewer")).invitation);
  const guesses = await Promise.all(
    Array.from({ length: 14 }, (_, n) => signIn("guessed", `wrong password ${n}`)),
  );
  expect(guesses.filter(({ location }) => location.includes("too-many-tries"))).toHaveLength(4);
  expect([(await signIn("guessed")).cookie, await whoIs(await signIn("lee"))]).toEqual([undefined, "lee"]);
  expect((await curfew.api("/log?type=session.refused&search=guessed")).events).toHaveLength(10);
});

test("a new password lifts the lock-out, however often it was tried meanwhile", async () => {
  await accept((await curfew.person("forgetful", "viewer")).invitation);
  const tries = await Promise.all(Array.from({ length: 60 }, () => signIn("forgetful", "a wrong password")));
  expect(tries.filter(({ location }) => location.includes("too-many-tries"))).toHaveLength(50);
  await accept((await curfew.api("/users/forgetful/invitation", {})).invitation, "a new password");
  expect(await whoIs(await signIn("forgetful", "a new password"))).toBe("forgetful");
});

test("an invitation that is sent twice signs in both times, but sets no second password", async () => {
  const { invitation } = await curfew.person("hasty", "viewer");
  const sessions = [
    ...(await Promise.all([accept(invitation), accept(invitation)])),
    await accept(invitation, PASSWORD, "hasty"),
  ];
  expect(await Promise.all(sessions.map(whoIs))).toEqual(Array(3).fill("hasty"));
  expect((await accept(invitation, "another password", "hasty")).location).toContain("invitation-spent");
  expect((await curfew.api("/log?type=invitation.accepted&actor=hasty")).events).toHaveLength(1);
});

test.each([
  ["İlker", ["İLKER", "ilker", "İlker".toLowerCase(), "İlker".normalize("NFD")]],
  ["ΝΙΚΟΣ", ["νικος", "νικοσ"]],
])("%s signs in, and is one person, in any letter case", async (name, spellings) => {
  await accept((await curfew.person(name, "viewer")).invitation);
  for (const spelling of [name, ...spellings]) {
    expect(await whoIs(await signIn(spelling))).toBe(name);
    expect((await curfew.api("/users", { name: spelling, role: "viewer" })).error.code).toBe("CONFLICT");
  }
  for (const filter of ["actor", "search"]) {
    const query = new URLSearchParams({ type: "invitation.accepted", [filter]: name.toLowerCase() });
    expect((await curfew.api(`/log?${query}`)).events).toHaveLength(1);
  }
});

test("a token that expires gives nobody access that outlasts it, and may still take access away", async () => {
  await curfew.person("accomplice", "operator", { email: "accomplice@example.com" });
  const brief = await curfew.api("/tokens", { expiresIn: "1h" });
  const { api } = curfew.as(brief.token);
  for (const [route, body] of [
    ["/sign-in-links", {}],
    ["/users", { name: "newcomer", role: "viewer" }],
    ["/users/accomplice/invitation", {}],
    [`/users/${brief.userId}/invitation`, {}],
    [`PATCH /users/${brief.userId}`, { email: "mine@example.com" }],
    ["PATCH /users/accomplice", { email: "mine@example.com" }],
    ["PATCH /users/accomplice", { role: "approver" }],
  ])
    expect([route, (await api(route, body)).error?.message]).toEqual([
      route,
      expect.stringContaining("would outlast it"),
    ]);
  expect((await api("/tokens", { user: "accomplice", expiresIn: "2h" })).expiresAt).toBe(brief.expiresAt);

  for (const [route, body] of [
    ["/tokens", {}],
    ["/sign-in-links", {}],
    ["/users", { name: "newcomer", role: "viewer" }],
    ["/users/accomplice/invitation", {}],
  ]) {
    const statusWith = async (token: string) =>
      (await curfew.api(route, body, token, { "Idempotency-Key": route })).httpStatus;
    expect([route, await statusWith(curfew.token), await statusWith(brief.token)]).toEqual([route, 200, 400]);
  }

  const lowered = await api("PATCH /users/accomplice", { role: "viewer", email: "Accomplice@example.com" });
  expect([lowered.user.role, (await api("DELETE /users/accomplice")).httpStatus]).toEqual(["viewer", 200]);
});

test("removing a person ends their session, tokens, streams and pending requests at once", async () => {
  const omar = await curfew.person("omar", "operator");
  const session = await accept(omar.invitation);
  const { requestId } = await omar.ask("kill", [await curfew.spawn("wanted", SLEEPER)]);
  const streams = [
    await listen({ cookie: session.cookie }),
    await listen({ authorization: `Bearer ${omar.token}` }),
  ];
  await curfew.cli("users", "remove", "omar");
  expect([await whoIs(session), (await omar.api("/agents")).httpStatus]).toEqual([undefined, 401]);
  for (const { heard } of streams) expect(await heard).not.toContain("user.removed");
  expect((await curfew.api(`/requests/${requestId}`)).request.status).toBe("cancelled");
});

test("a token can be revoked or expire, on an open stream too, and issues nothing that outlasts it", async () => {
  // From here on no test needs the dashboard.
  await startInProcess(curfew);
  const revoked = await curfew.cli("tokens", "create", "--user", "lee");
  const brief = await curfew.api("/tokens", { user: "lee", expiresIn: "1h" });
  const streams = await Promise.all(
    [revoked, brief].map(({ token }) => listen({ authorization: `Bearer ${token}` })),
  );
  expect((await curfew.api("/tokens", {}, brief.token)).expiresAt).toBe(brief.expiresAt);
  expect((await curfew.api("/sign-in-links", {}, brief.token)).httpStatus).toBe(412);
  expect((await curfew.api("/tokens", { user: "Dana Ø" }, revoked.token)).httpStatus).toBe(403);

  await curfew.cli("tokens", "revoke", revoked.id);
  skipAhead(HOUR);
  await Promise.all(streams.map(({ heard }) => heard));
  expect((await curfew.api("/agents", undefined, revoked.token)).httpStatus).toBe(401);
  const { status, error } = await curfew.as(brief.token).cli("ls");
  expect([status, error]).toEqual([
    1,
    {
      code: "UNAUTHENTICATED",
      message: expect.stringContaining("expired"),
      hint: expect.stringContaining("tokens create"),
    },
  ]);
});

test("no token, invitation or password is stored as it is", async () => {
  const { token, invitation } = await curfew.person("discreet", "viewer");
  const files = fs
    .readdirSync(`${curfew.home}/database`, { recursive: true })
    .map((file) => `${curfew.home}/database/${file}`);
  const holding = (text: string) =>
    files.filter(
      (file) =>
        fs.statSync(file, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(file).includes(text),
    ).length;
  expect(holding("discreet")).toBeGreaterThan(0);
  expect([token, invitation.url.split("=")[1], PASSWORD].map(holding)).toEqual([0, 0, 0]);
});

test("an operator starts only a template, in its directory, and without their own environment", async () => {
  const operator = await curfew.person("operator", "operator");
  const directory = curfew.directory();
  fs.symlinkSync("/tmp", `${directory}/out`);
  await curfew.api("/templates", {
    name: "reporter",
    command: "sh -c 'echo \"[$SERVER_KEY|$MINE]\"; sleep 180'",
    directory,
    variables: ["SERVER_KEY"],
  });
  const attempts = [
    { command: SLEEPER },
    { template: "reporter", env: { PATH: "/tmp" } },
    { template: "reporter", cwd: `${directory}/out` },
    { template: "reporter", cwd: `${directory}/..` },
  ];
  for (const fields of attempts)
    expect((await operator.api("/agents", { name: "x", ...fields })).httpStatus).toBe(403);

  const { stdout } = await curfew.run(["spawn", "allowed", "--template", "reporter", "--json"], {
    env: { CURFEW_TOKEN: operator.token, MINE: "own" },
  });
  const { agent } = JSON.parse(stdout);
  expect(agent.directory).toBe(directory);
  await until(async () => (await curfew.screen(agent)).includes("[from-the-server|]"));
});

test("the last admin stays, and the first can go once there is another", async () => {
  const { actor } = await curfew.api("/me");
  for (const route of [`DELETE /users/${actor.id}`, `PATCH /users/${actor.id}`])
    expect(
      (await curfew.api(route, route.startsWith("PATCH") ? { role: "viewer" } : undefined)).error.message,
    ).toContain("last admin");
  expect((await curfew.run(["users", "--dry-run", "remove", "lee"])).status).toBe(2);

  await curfew.person("successor", "admin");
  await curfew.api(`DELETE /users/${actor.id}`);
  expect((await curfew.api("/me")).httpStatus).toBe(401);
  await startInProcess(curfew);
  expect((await curfew.api("/me")).actor.name).toBe("successor");
  expect((await curfew.api("/users")).users.map(({ name }) => name)).not.toContain(actor.name);
});
