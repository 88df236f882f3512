import fs from "node:fs";
import { until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, join, rowOf, section, test } from "./fixtures";

const namesOf = (page) => page.getByRole("rowheader").getByRole("link").allTextContents();
const contentOf =
  ({ directory }, name) =>
  () =>
    fs.existsSync(`${directory}/${name}`) && fs.readFileSync(`${directory}/${name}`, "utf8");

test("a question sorts first, is counted in the title, and is answered in its row, its dialog and its page", async ({
  page,
  curfew,
  browser,
}) => {
  await curfew.spawn("calm", SLEEPER);
  const long = `Drop the table of ${"very ".repeat(20)}old invoices? [y/n]`;
  const script = `for q in 'Push? [y/n]' '${long}' 'Which branch?' 'Which tag?'; do printf '%s ' "$q"; read a; echo "$a" >>got; done; sleep 170`;
  const agent = await curfew.spawn("asking", sh(script));
  await expect.poll(() => namesOf(page)).toEqual(["asking", "calm"]);
  await expect(page).toHaveTitle("(1) Fleet · Curfew");
  await expect(button(page, "Answer Yes to asking")).toBeEnabled();
  await check(page, "a question in its row");
  const viewer = await join(browser, curfew, "vera", "viewer");
  await expect(rowOf(viewer, "asking").getByRole("button")).toHaveText(["Read…"]);

  await button(page, "Answer Yes to asking").dblclick();
  await expect(rowOf(page, "asking")).toContainText("Drop the table");
  await expect(button(page, "Answer No to asking")).toBeEnabled();
  // The row cannot show all of it.
  await expect(button(page, "Answer Yes to asking")).toHaveCount(0);
  await button(page, "More: the question of asking").click();
  await expect(button(dialogOf(page), "No")).toBeEnabled();
  await check(page, "a question's dialog");
  await button(dialogOf(page), "No").click();
  await expect(dialogOf(page)).toContainText("Which branch?");
  await dialogOf(page).getByLabel("Your answer").fill("release-2");
  await button(dialogOf(page), "Answer").click();
  await expect(dialogOf(page)).toContainText("Which tag?");

  await page.getByRole("link", { name: "Open its page" }).click();
  await expect(page).toHaveTitle(/^\(1\) Agent/);
  await expect(page.getByText("A message does not answer that")).toBeVisible();
  await page.getByLabel("Message").fill("yes");
  await button(page, "Send").click();
  await expect(page.getByRole("list", { name: "Sent" })).toContainText(/Held.*asked a question/);
  await check(page, "a question on the agent's page");
  await page.getByLabel("Your answer").fill("v2");
  await button(page, "Answer").click();
  await expect.poll(contentOf(agent, "got")).toBe("y\nn\nrelease-2\nv2\n");
  await expect(page.getByRole("region", { name: "Timeline" })).toContainText('with choice n ("No")');
  await expect(page).toHaveTitle(/^Agent/);
});

test("a finished turn shows its last words until its page is opened", async ({ page, curfew }) => {
  await curfew.api("/demo", {});
  const name = "fix-auth-review";
  const unread = await until(async () => (await curfew.cli("status", name)).agent?.unread, 90_000);
  await expect(rowOf(page, name)).toContainText("Finished, unread");
  await expect(rowOf(page, name)).toContainText(unread.lastWords);
  await check(page, "the fleet as an inbox");
  await page.getByRole("link", { name, exact: true }).click();
  await expect(page.getByRole("heading", { name }).locator("..")).toContainText("Idle");
  await section(page, "Fleet").click();
  await expect(rowOf(page, name)).toContainText("Idle");
});

test("the terminal takes the whole keyboard, and on a phone its text wraps", async ({ page, curfew }) => {
  const script = `seq -s ' ' 60; IFS= read -r a; printf %s "$a" >line; trap 'echo stopped >signal' INT; echo armed; sleep 170; sleep 170`;
  const agent = await curfew.spawn("typist", sh(script));
  await page.goto(`${curfew.url}/agents/${agent.id}`);
  await page.getByRole("log").click();
  await page.keyboard.type("junk");
  await page.keyboard.press("Control+u");
  await page.keyboard.type("Hello?? /all; éx");
  for (const key of ["Backspace", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect.poll(contentOf(agent, "line")).toBe("Hello?? /all; é\t");
  await expect(page.getByRole("log")).toContainText("armed");
  await page.keyboard.press("Control+c");
  await expect.poll(contentOf(agent, "signal")).toBe("stopped\n");
  await page.keyboard.press("Control+]");
  await expect(page.getByLabel("Type into the terminal")).not.toBeFocused();

  await page.setViewportSize({ width: 390, height: 844 });
  for (const box of [page.getByRole("log"), page.locator("html")])
    expect(await box.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
});
