import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { pidsIn, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { ROOT } from "../support/sandbox";
import { signInForms } from "../support/sign-in";

let curfew: Curfew;

// The suite has a mount namespace of its own, so nothing else sees this file system.
beforeEach(() => {
  curfew = new Curfew();
  fs.renameSync(curfew.home, `${curfew.home}.made`);
  fs.mkdirSync(curfew.home);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=256m", "tmpfs", curfew.home]);
  fs.cpSync(`${curfew.home}.made`, curfew.home, { recursive: true });
});

afterEach(async () => {
  await curfew.stop();
  execFileSync("umount", ["--lazy", curfew.home]);
  await curfew.close();
});

const reserve = () => fs.statSync(`${curfew.home}/reserve`, { throwIfNoEntry: false })?.size / 2 ** 20;
const trouble = async () => (await curfew.api("/fleet")).diskTrouble;
const fill = () => spawnSync("sh", ["-c", `cat /dev/zero >>${curfew.home}/filler`]);

test("the agent that keeps the disk full can be killed, on record, and nothing starts until there is room", async () => {
  await curfew.start();
  await until(() => reserve() === 64);
  const others = await Promise.all(
    [1, 2, 3, 4].map((n) =>
      curfew.spawn(`other-${n}`, sh("head -c 200000 /dev/urandom | base64; exec sleep 180")),
    ),
  );
  const filler = await curfew.spawn(
    "filler",
    sh(`for i in $(seq 3000); do cat /dev/zero >>${curfew.home}/filler; sleep 0.05; done`),
  );
  await expect.poll(trouble).toContain("can still be stopped");
  await until(() => fs.statfsSync(curfew.home).bavail === 0);

  const refusal = await curfew.cli("spawn", "late", "--", ...SLEEPER);
  expect(refusal.error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("is full") });
  for (const agent of [...others, filler])
    expect([(await curfew.perform("force-kill", agent)).status, pidsIn(agent.directory)]).toEqual([
      "succeeded",
      [],
    ]);
  expect(reserve()).toBeLessThan(64);

  fs.rmSync(`${curfew.home}/filler`);
  await expect.poll(trouble).toBeNull();
  await curfew.spawn("late", SLEEPER);
  await expect.poll(reserve).toBeGreaterThanOrEqual(64);
  expect((await curfew.cli("log", "verify")).integrity.ok).toBe(true);
});

test("with the reserve spent too, a kill is refused before it touches anything, reads go on, and it recovers", async () => {
  await curfew.start();
  await until(() => reserve() === 64);
  const [agent, brief] = [
    await curfew.spawn("steady", SLEEPER),
    await curfew.spawn("brief", sh("while [ ! -e go ] && [ $((n += 1)) -lt 900 ]; do sleep 0.1; done")),
  ];
  fill();
  fs.truncateSync(`${curfew.home}/reserve`);
  fill();
  fs.writeFileSync(`${brief.directory}/go`, "");

  const { error } = await curfew.cli("kill", "steady", "--force", "--yes", "--reason", "test");
  expect(error).toMatchObject({
    code: "UNAVAILABLE",
    message: expect.stringContaining("Nothing more can be recorded"),
  });
  expect([pidsIn(agent.directory).length, (await curfew.cli("ls")).agents.length]).toEqual([1, 2]);

  fs.rmSync(`${curfew.home}/filler`);
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  await expect.poll(async () => (await curfew.agent(brief)).phase).toBe("exited");
  expect((await curfew.cli("log", "verify")).integrity.ok).toBe(true);
});

async function signOut({ cookie }: { cookie: string }) {
  const { node } = JSON.parse(fs.readFileSync(`${ROOT}/.next/server/server-reference-manifest.json`, "utf8"));
  const action = Object.keys(node).find((id) => node[id].exportedName === "signOut");
  const headers = { "next-action": action, origin: curfew.url, cookie };
  return (await fetch(curfew.url, { method: "POST", headers, body: "[]" })).text();
}

test("people sign in and kill on the reserve, and once it is spent only tokens and sessions let them in", async () => {
  const { accept, signIn, visit, whoIs } = signInForms(curfew);
  fs.writeFileSync(`${curfew.root}/clock-ahead`, "0");
  fs.symlinkSync(`${curfew.root}/clock-ahead`, `${curfew.home}/clock-ahead`);
  await curfew.withFaults().start();
  await until(() => reserve() === 64);
  const agent = await curfew.spawn("steady", SLEEPER);
  const [dana, lee] = [await curfew.person("dana", "viewer"), await curfew.person("lee", "viewer")];
  await accept(dana.invitation);
  fill();
  const [session, link] = [await signIn("dana"), await curfew.api("/sign-in-links", {})];
  const admin = await visit((await curfew.api("/sign-in-links", {})).url);
  const { operations } = await curfew.api(
    "/operations",
    { verb: "force-kill", targets: [agent.id], reason: "test" },
    "",
    { cookie: admin.cookie, origin: curfew.url },
  );
  expect((await curfew.untilOperation(operations[0])).status).toBe("succeeded");

  fs.truncateSync(`${curfew.home}/reserve`);
  fill();
  expect([await whoIs(session), (await lee.api("/tokens")).tokens[0].lastUsedAt]).toEqual(["dana", null]);
  for (const attempt of [await signIn("dana"), await visit(link.url), await accept(lee.invitation)])
    expect(attempt).toEqual({ location: "/sign-in?problem=disk-full", cookie: undefined });
  expect((await curfew.api("/sign-in-links", {})).error.code).toBe("UNAVAILABLE");
  expect([await signOut(session), await whoIs(session)]).toEqual([
    expect.stringContaining("is full"),
    "dana",
  ]);

  // An expired session is turned away without a write.
  const statusOfSession = async () =>
    (await curfew.api("/me", undefined, "", { cookie: session.cookie })).httpStatus;
  for (const [days, status] of [
    [31, 401],
    [0, 200],
  ]) {
    fs.writeFileSync(`${curfew.root}/clock-ahead`, String(days * 86_400_000));
    await expect.poll(statusOfSession).toBe(status);
  }

  fs.rmSync(`${curfew.home}/filler`);
  expect([await whoIs(await visit(link.url)), await whoIs(await accept(lee.invitation))]).toEqual([
    (await curfew.api("/me")).actor.name,
    "lee",
  ]);
  expect((await lee.api("/tokens")).tokens[0].lastUsedAt).not.toBeNull();
});

test("a server starts on a full disk, and kills", async () => {
  await curfew.start();
  await until(() => reserve() === 64);
  const agent = await curfew.spawn("steady", SLEEPER);
  await curfew.stop("SIGKILL");
  fill();
  await curfew.start();
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
});
