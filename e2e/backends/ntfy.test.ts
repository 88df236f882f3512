// Webhooks in the ntfy format, read back from a real ntfy server as a phone's app would read them.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { startTestbed, type Testbed } from "../support/testbeds";

const curfew = new Curfew({ limits: "attention: 1s" });
let bed: Testbed;
let omar = null;

const hook = async (path: string) =>
  (await curfew.api("/webhooks", { url: `${bed.env.NTFY_URL}/${path}`, format: "ntfy" })).webhook;

const arrival = (topic: string, title: string) =>
  until(async () => {
    const response = await fetch(`${bed.env.NTFY_URL}/${topic}/json?poll=1`, {
      headers: topic === "private" ? { authorization: `Bearer ${bed.env.NTFY_TOKEN}` } : {},
    });
    const lines = (await response.text()).split("\n").filter(Boolean);
    return lines.map((line) => JSON.parse(line)).find((message) => message.title === title);
  });

async function askToKill(name: string, reason: string) {
  const agent = await curfew.spawn(name, SLEEPER);
  return omar.api("/operations", { verb: "kill", targets: [agent.id], reason });
}

beforeAll(async () => {
  bed = await startTestbed("ntfy");
  await curfew.start();
  omar = await curfew.person("omar", "operator");
  await hook("open-phone");
});

afterAll(async () => {
  await curfew.close();
  await bed?.down();
});

test.each(["größe-修正-🔥", "=?UTF-8?Q?admin?=", "🔥".repeat(128)])(
  "a request about %s arrives as it was written, with a link to it",
  async (name) => {
    const reason = "naïve\nX-Click: https://elsewhere.invalid\n**{{.bold}}** C:\\new";
    const { requestId } = await askToKill(name, reason);
    const message = await arrival("open-phone", `Approval needed: kill ${name}`);
    expect(message.click).toBe(`${curfew.url}/approvals/${requestId}`);
    expect(message.message).toContain(`\nReason: ${reason}`);
    expect(message.content_type).toBeUndefined();
  },
);

test("a long reason is cut between characters, and does not become an attachment", async () => {
  await askToKill("wordy", "語".repeat(2000));
  const message = await arrival("open-phone", "Approval needed: kill wordy");
  expect(message.message).toMatch(/Reason: 語+…$/);
  expect(message.attachment).toBeUndefined();
});

test("an agent that waits for an answer is announced with a link to its page", async () => {
  const asking = await curfew.caller("asking");
  await asking.api("/reports", { activity: "waiting" });
  const { agents } = await curfew.api("/agents");
  expect((await arrival("open-phone", "asking needs you")).click).toBe(
    `${curfew.url}/agents/${agents.find(({ name }) => name === "asking").id}`,
  );
});

test("a protected topic takes a token in its address, and its refusal is shown without one", async () => {
  const auth = Buffer.from(`Bearer ${bed.env.NTFY_TOKEN}`).toString("base64url");
  const [refused, allowed] = [await hook("private"), await hook(`private?auth=${auth}`)];
  for (const { id } of [refused, allowed]) await curfew.api(`/webhooks/${id}/test`, {});
  expect((await arrival("private", "A test from Curfew")).click).toBe(`${curfew.url}/settings/notifications`);
  await expect
    .poll(
      async () => (await curfew.api("/webhooks")).webhooks.find(({ id }) => id === refused.id).lastAttempt,
    )
    .toMatchObject({ failure: "It answered 403." });
});
