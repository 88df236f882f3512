import { pidsIn, untilCounting } from "../support/processes";
import { COUNTER } from "../support/programs";
import { tamper } from "../support/tamper";
import { button, dialogOf, expect, join, openVerb, rowOf, section, test } from "./fixtures";

/** Headless Chromium shows no notifications, so this notes what the page hands to the browser. */
const noteNotifications = () => {
  window.shown = [];
  window.Notification = class {
    static permission = "granted";
    constructor(title) {
      window.shown.push(title);
    }
  };
};

async function requestKill(operator, name: string, reason: string) {
  await section(operator, "Fleet").click();
  const dialog = await openVerb(operator, "Kill", name);
  await expect(dialog).toContainText("Needs approval from dana");
  await dialog.getByLabel("Reason").fill(reason);
  await button(dialog, "Request kill").click();
  await expect(dialog).toContainText("Nothing is touched until it is approved");
  return dialog;
}

for (const [device, viewport] of Object.entries({
  desktop: { width: 1440, height: 900 },
  phone: { width: 390, height: 800 },
})) {
  test(`an operator asks and an approver approves, rejects or lets it expire, on a ${device}`, async ({
    browser,
    curfew,
  }) => {
    const [omar, dana] = [
      await join(browser, curfew, "omar", "operator", { viewport }),
      await join(browser, curfew, "dana", "approver", { viewport }),
    ];
    await curfew.api("/workspaces", { name: "brief", rules: { kill: { quorum: 1, timeLimit: "5s" } } });
    const [doomed, kept, ignored] = [
      await curfew.spawn("doomed", COUNTER),
      await curfew.spawn("kept", COUNTER),
      await curfew.spawn("ignored", COUNTER, { workspace: "brief" }),
    ];
    await dana.addInitScript(noteNotifications);
    await dana.goto(`${curfew.url}/approvals`);
    await expect(dana.getByText("Nothing waits for approval")).toBeVisible();
    const card = (name: string) => dana.getByRole("article", { name: `Kill ${name}` });

    let dialog = await requestKill(omar, "doomed", "<b>looping</b>");
    await expect(card("doomed")).toContainText("<b>looping</b>");
    await expect(card("doomed")).toContainText(/Ends.*processes/);
    await expect(section(dana, "Approvals")).toContainText("1");
    await expect.poll(() => dana.evaluate(() => window.shown)).toEqual(["Approval needed: kill doomed"]);
    await untilCounting(doomed.directory);
    const before = await card("doomed").boundingBox();
    await button(card("doomed"), "Approve").click();
    await expect(dialog.getByRole("status").getByText("Killed", { exact: true })).toBeVisible();
    expect(pidsIn(doomed.directory)).toEqual([]);
    // Or the next request's buttons would slide under the finger.
    await expect(card("doomed")).toContainText("Approved by dana");
    expect((await card("doomed").boundingBox()).height).toBeGreaterThanOrEqual(before.height - 1);
    await button(dialog, "Close").click();

    dialog = await requestKill(omar, "kept", "too slow");
    await card("kept").getByLabel("Comment").fill("nearly done");
    await button(card("kept"), "Reject").click();
    await expect(dialog).toContainText('Rejected by dana. "nearly done"');
    await button(dialog, "Close").click();

    dialog = await requestKill(omar, "ignored", "unsure");
    await expect(dialog).toContainText("Kill expired");
    await expect(card("ignored")).toContainText("Expired");
    await expect(button(dana, "Approve")).toHaveCount(0);
    await Promise.all([kept, ignored].map(({ directory }) => untilCounting(directory)));

    await section(dana, "History").click();
    for (const [name, words] of Object.entries({
      doomed: ["Succeeded", "omar", "dana"],
      kept: ["Rejected by dana", "omar"],
      ignored: ["Expired", "omar"],
    }))
      for (const word of words) await expect(rowOf(dana, name)).toContainText(word, { useInnerText: true });
    expect(await dana.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
    await Promise.all([omar, dana].map((page) => page.context().close()));
  });
}

test("History answers common questions in a click, refuses an ambiguous date, and names a tampered event", async ({
  page,
  curfew,
}) => {
  const agent = await curfew.spawn("napper", COUNTER);
  await curfew.untilPrinted(agent, "tick");
  await curfew.perform("hibernate", agent);
  await section(page, "History").click();
  await rowOf(page, "napper").getByRole("link").click();
  await expect(page.getByRole("region", { name: "Last screen" })).toContainText("tick");
  await section(page, "History").click();
  for (const [question, type] of [
    ["New agents", "agent.spawned"],
    ["Hibernated and woken", "agent.hibernated"],
    ["This month's approval decisions", "operation.approved"],
  ]) {
    await button(page, question).click();
    await expect(rowOf(page, "napper")).toContainText(type);
  }
  await page.getByLabel("From").fill("01/12/2026");
  await page.keyboard.press("Enter");
  await expect(page.getByText('"01/12/2026" is in an ambiguous form')).toBeVisible();
  await page.getByLabel("From").fill("7d");
  await page.keyboard.press("Enter");
  await expect(rowOf(page, "napper")).toBeVisible();

  await tamper(curfew, "update events set reason = 'forged' where seq = 4");
  await page.goto(`${curfew.url}/history`);
  await expect(page.getByText("Event 4 was changed or moved.")).toBeVisible();
  await expect(dialogOf(page)).toHaveCount(0);
});

test("an approver is told that a kill waits for uncommitted work only if it will", async ({
  page,
  curfew,
}) => {
  const omar = await curfew.person("omar", "operator");
  const agent = await curfew.spawn("first", COUNTER, { cwd: curfew.repository({ dirty: true }) });
  await page.goto(`${curfew.url}/approvals/${(await omar.ask("kill", [agent])).requestId}`);
  await expect(page.getByRole("main")).toContainText("The kill waits until this is committed");
  await curfew.spawn("second", COUNTER, { cwd: agent.directory });
  await page.reload();
  await expect(page.getByRole("main")).toContainText("It goes ahead regardless");
});

test("Approve waits for the preview, which shows an accepted loss; owners have a filter and a switch", async ({
  page,
  curfew,
}) => {
  const omar = await curfew.person("omar", "operator");
  await curfew.person("dana", "approver");
  const agent = await curfew.spawn("admins", COUNTER);
  await curfew.session("omars", COUNTER);
  await omar.api("/adoptions", { sessions: ["omars"] });
  const { requestId } = await omar.ask("kill", [agent], { acceptLoss: true, containers: ["a".repeat(64)] });
  const main = page.getByRole("main");

  await page.route("**/impact", (route) => route.abort());
  await page.goto(`${curfew.url}/approvals/${requestId}`);
  await expect(main).toContainText("The preview could not be loaded");
  await expect(button(page, "Reject")).toBeEnabled();
  await expect(button(page, "Approve")).toHaveCount(0);
  await page.unroute("**/impact");
  await expect(button(page, "Approve")).toBeEnabled();
  await expect(main).toContainText(/accept the loss of a disk.*also stop 1 container/);
  await expect(main).toContainText("dana has never signed in.");

  await section(page, "Fleet").click();
  await expect(rowOf(page, "omars")).toBeVisible();
  await button(page, "Mine").click();
  await expect(rowOf(page, "omars")).toHaveCount(0);
  await rowOf(page, "admins").getByRole("link", { name: "admins", exact: true }).click();
  await expect(page.getByRole("region", { name: "About" })).toContainText(`Owner${agent.owner.name}`);

  await page.goto(`${curfew.url}/settings/standing-approvals`);
  const ownAgents = page.getByLabel("People may stop their own agents");
  await ownAgents.click();
  await expect(ownAgents).toBeChecked();
  expect((await omar.api("/impact?verb=kill&target=omars")).impact.approval.kind).toBe("standing");
});
