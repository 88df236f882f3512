import { CurfewWithClaude } from "../support/stand-in";
import { apiError, prompt, recordingAgent } from "../support/transcripts";
import { check } from "./accessibility";
import { test as base, button, confirm, dialogOf, expect, openVerb, rowOf } from "./fixtures";

const test = base.extend({
  curfew: async ({ warmServer }, use) => {
    const curfew = await warmServer.serve(new CurfewWithClaude());
    await use(curfew);
    await curfew.close();
  },
});

test.use({ timezoneId: "Asia/Tokyo" });

const inTokyo = (minutes: number) =>
  new Date(Date.now() + minutes * 60_000).toLocaleTimeString("en-GB", {
    timeZone: "Asia/Tokyo",
    timeStyle: "short",
  });

test("a schedule is made in the reader's zone, warns on every page, and is put off and skipped", async ({
  page,
  curfew,
}) => {
  await curfew.claude("billing");
  await page.goto(`${curfew.url}/settings/schedules`);
  await button(page, "New schedule").click();
  const dialog = dialogOf(page);
  await dialog.getByLabel("Stop at").fill(inTokyo(8));
  await dialog.getByLabel("Bring back at").fill(inTokyo(600));
  for (const day of ["Sat", "Sun"]) await dialog.getByLabel(day, { exact: true }).check();
  await check(page, "new schedule");
  await button(dialog, "Save").click();
  await expect(page.getByRole("region", { name: "Schedules" })).toContainText(
    /every day, and wake at .* \(Asia\/Tokyo\)/,
  );

  const banner = page.getByRole("region", { name: "Curfew is near" });
  await expect(banner).toContainText(/Curfew in \dm/);
  await check(page, "curfew is near");
  await button(banner, "Put off 30 min").click();
  await expect(banner).toBeHidden();
  const [{ nextStopAt }] = (await curfew.api("/schedules")).schedules;
  await expect(
    page.getByRole("link", {
      name: `Curfew at ${inTokyo((Date.parse(nextStopAt) - Date.now() + 1000) / 60_000)}`,
    }),
  ).toBeVisible();
  await button(page, "Skip once").click();
  await expect(page.getByRole("region", { name: "Schedules" })).toContainText("is skipped");
});

test("a stop is set for later, counts down on its row and is cancelled; a kill remembers what to do with files", async ({
  page,
  curfew,
}) => {
  const agent = await curfew.claude("auth", { cwd: curfew.repository({ dirty: true }) });
  const dialog = await openVerb(page, "Kill", "auth");
  await expect(dialog.getByLabel("Ask it to commit first")).toBeChecked();
  await dialog.getByLabel("Leave the files as they are").check();
  await dialog.getByLabel("At a time").check();
  await dialog.getByLabel("Time", { exact: true }).fill("soon");
  await expect(button(dialog, "Kill")).toBeDisabled();
  await dialog.getByLabel("Time", { exact: true }).fill(inTokyo(90));
  await check(page, "kill later");
  await button(dialog, "Kill then").click();
  await expect(dialog).toContainText("Kill is set for");
  await button(dialog, "Close").click();
  await expect(rowOf(page, "auth")).toContainText(/Kill in 1h \d+m/);
  await check(page, "countdown");
  expect((await curfew.api("/operations")).operations[0].options.allowDirty).toBe(true);

  await rowOf(page, "auth").getByRole("link", { name: "auth", exact: true }).click();
  await button(page, "Cancel the kill").click();
  await expect.poll(async () => (await curfew.agent(agent)).scheduled).toEqual([]);
  await page.reload();
  await expect(
    (await openVerb(page, "Kill", "auth")).getByLabel("Leave the files as they are"),
  ).toBeChecked();
});

test("an agent is interrupted from its row, and one that slept through a rate limit is told to carry on", async ({
  page,
  curfew,
}) => {
  const agent = await recordingAgent(curfew, "search");
  await curfew.tell(agent, "MENU");
  await expect(rowOf(page, "search")).toContainText("Needs you");
  await button(page, "More for search").click();
  await page.getByRole("menuitem", { name: "Interrupt…" }).click();
  await expect(dialogOf(page)).toContainText("Says no for");
  await check(page, "interrupt");
  await confirm(page, "Interrupt", "Interrupted");
  expect(curfew.logged(agent, "chose")).toEqual(["No"]);

  agent.write(
    prompt("Index the catalogue"),
    apiError(`Claude AI usage limit reached|${Math.round(Date.now() / 1000) + 7200}`, "rate_limit", 429),
  );
  await expect(rowOf(page, "search")).toContainText("Rate-limited");
  await expect(
    (await openVerb(page, "Hibernate", "search")).getByLabel("Wake it when its limit ends"),
  ).toBeChecked();
  await check(page, "hibernate until reset");
  await button(dialogOf(page), "Hibernate").click();
  await expect(dialogOf(page)).toContainText(/Hibernated.*Wake is set for/s);
  await button(dialogOf(page), "Close").click();
  await expect(rowOf(page, "search")).toContainText(/Hibernated.*Wake in 2h/);

  await expect((await openVerb(page, "Wake", "search")).getByLabel("Tell it to carry on")).toBeChecked();
  await check(page, "wake and carry on");
  await confirm(page, "Wake", "Woken");
  await expect.poll(() => curfew.logged(agent, "submitted").at(-1)).toContain("Carry on");
});
