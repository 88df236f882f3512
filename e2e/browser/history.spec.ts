import type { Page } from "@playwright/test";
import { makePastStops } from "../support/past-stops";
import { tamper } from "../support/tamper";
import { check } from "./accessibility";
import { button, expect, join, test } from "./fixtures";

const actions = (page: Page) => page.locator("tbody td:nth-child(2)");

/** The table has these rows, and the chart counts as many. */
async function expectRows(page: Page, expected: string[]) {
  await expect(actions(page)).toHaveText(expected);
  await expect.poll(() => charted(page)).toBe(expected.length);
}

async function charted(page: Page) {
  const counts = (await page.locator("figcaption").innerText()).match(/\d+/g) ?? [];
  return counts.reduce((sum, count) => sum + Number(count), 0);
}

async function exportAs(page: Page, format: string) {
  await button(page, "Export").click();
  await page.getByRole("menuitem", { name: format }).click();
}

async function downloaded(page: Page, format: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), exportAs(page, format)]);
  return (await (await download.createReadStream()).toArray()).join("");
}

async function enter(page: Page, label: string, text: string) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

test("what a row shows can be searched for, filtered by and exported", async ({ page, curfew }) => {
  const { first } = await makePastStops(curfew);
  await page.goto(`${curfew.url}/history`);
  await expectRows(page, ["Pause", "Kill", "Force kill"]);
  await check(page, "history with decisions");

  for (const search of ["force kill", "checked dana", "SHOP-41", first.id, "invoice omar"]) {
    await page.getByLabel("Search history").fill("nearly finished");
    await expectRows(page, ["Kill"]);
    await page.getByLabel("Search history").fill(search);
    await expectRows(page, ["Force kill"]);
  }
  await button(page, "Clear").click();
  await expectRows(page, ["Pause", "Kill", "Force kill"]);
  await page.getByLabel("Who").selectOption("dana");
  await expectRows(page, ["Force kill"]);

  // Alone in the table, it still has a namesake.
  const shown = [
    "omar",
    "dana, lee",
    "checked twice",
    "SHOP-41",
    "Mend the invoice test",
    first.id.slice(-4),
  ];
  for (const text of shown) await expect(page.locator("tbody")).toContainText(text);
  for (const format of ["CSV", "Plain text"]) {
    const file = await downloaded(page, format);
    for (const text of [...shown, "force-kill", "durationMs"]) expect(file).toContain(text);
  }
  await page.setViewportSize({ width: 390, height: 844 });
  await check(page, "history on a phone");
});

test("an export with a bad filter says why, in the page", async ({ page, curfew }) => {
  for (const [query, cause] of [
    ["from=01/02/2026", "ambiguous"],
    ["from=today&to=7d", "before it begins"],
    ["from=today&zone=Mars", "is not a time zone"],
    ["request=req_typo", 'no request or batch "req_typo"'],
  ]) {
    await page.goto(`${curfew.url}/history?${query}`);
    await exportAs(page, "CSV");
    await expect(page.getByRole("alert").filter({ hasText: "Nothing was exported" })).toContainText(cause);
    expect(new URL(page.url()).pathname).toBe("/history");
    await expect(page.locator("figcaption")).toContainText("– succeeded");
  }
  await check(page, "history with a bad filter");
  await button(page, "Clear the filters").click();
  await expect(page.getByText("Nothing was exported")).toHaveCount(0);
});

test("a long log is counted whole, its oldest agent can be picked, and a link keeps its time zone", async ({
  page,
  browser,
  curfew,
}) => {
  const { first } = await makePastStops(curfew);
  await tamper(
    curfew,
    `with newer as (
      insert into agents select (jsonb_populate_record(agents, jsonb_build_object(
        'id', 'ag_' || n, 'seq', 100 + n, 'name', 'filler-' || n, 'issue', null))).*
      from agents, generate_series(1, 60) as n where id = '${first.id}')
    insert into events (seq, at, type, actor, channel, agent_name, demo, outcome, summary, data, hash)
      select (select max(seq) from events) + n, '2020-01-01T20:00:00Z', 'agent.exited', '{"name": "Curfew"}',
        'supervisor', 'filler', false, case when n % 3 = 0 then 'exited' end, 'It exited.', '{}', ''
      from generate_series(1, 2100) as n`,
  );
  await page.goto(`${curfew.url}/history`);
  await expect.poll(() => charted(page)).toBe(703);

  await button(page, "Agent").click();
  await expect(page.getByText("Type to find older agents.")).toBeVisible();
  await page.keyboard.type("billing");
  const choices = page.getByRole("listbox").getByRole("option");
  await expect(choices).toHaveText([/Every agent called billing/, /billing/, /billing.*SHOP-41/]);
  await check(page, "history agent filter");
  await choices.last().click();
  await expectRows(page, ["Force kill"]);
  await expect(button(page, `Agent billing ${first.id.slice(-4)}`)).toBeVisible();

  // Those exits were on 2 January in Tokyo, and on 1 January in Lima.
  const tokyo = await join(browser, curfew, "yui", "viewer", { timezoneId: "Asia/Tokyo", locale: "en-US" });
  const lima = await join(browser, curfew, "ines", "viewer", { timezoneId: "America/Lima", locale: "en-US" });
  await tokyo.goto(`${curfew.url}/history`);
  await expect(tokyo.getByText("Times are in Asia/Tokyo")).toBeVisible();
  await enter(tokyo, "From", "2020-01-02");
  await enter(tokyo, "To", "2020-01-02");
  await expect(tokyo).toHaveURL(/to=2020/);
  await lima.goto(tokyo.url());
  for (const reader of [tokyo, lima]) {
    await expect.poll(() => charted(reader)).toBe(700);
    await expect(reader.getByText("Times are in Asia/Tokyo")).toBeVisible();
    await expect(reader.locator("tbody tr").first()).toContainText("Jan 2, 2020, 05:00:00");
  }
  await check(lima, "history from another zone");
  await button(lima, "Use America/Lima").click();
  await expect(lima.getByText("Nothing matches")).toBeVisible();
});
