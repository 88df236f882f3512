import type { Locator, Page } from "@playwright/test";
import { SLEEPER } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, join, openVerb, test } from "./fixtures";

/** Both land before React can draw again. */
const clickTwiceAtOnce = (target: Locator) =>
  target.evaluate((element: HTMLElement) => {
    element.click();
    element.click();
  });

/** The second half of a double click, wherever the pointer is by now. */
async function secondClick(page: Page) {
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/** The bodies of the server actions that the page sends. They go one after another, so a later one shows that none is left. */
function noteActions(page: Page) {
  const sent: string[] = [];
  page.on("request", (request) => request.headers()["next-action"] && sent.push(request.postData()));
  return (text: string) => sent.filter((body) => body.includes(text)).length;
}

test("two clicks in one frame send one message, one verb and one new token", async ({ page, curfew }) => {
  const agent = await curfew.spawn("listener", SLEEPER);
  const countOf = noteActions(page);
  const dialog = await openVerb(page, "Pause", "listener");
  await dialog.getByLabel("Reason").fill("paused-once");
  await expect(button(dialog, "Pause")).toBeEnabled();
  await clickTwiceAtOnce(button(dialog, "Pause"));
  await button(dialog, "Close").click();

  await page.getByRole("link", { name: "listener", exact: true }).click();
  await page.waitForURL(`**/agents/${agent.id}`);
  for (const text of ["said-once", "said-later"]) {
    await page.getByLabel("Message", { exact: true }).fill(text);
    await clickTwiceAtOnce(button(page, "Send"));
    await expect(page.getByRole("list", { name: "Sent" })).toContainText(text);
    await expect(page.getByLabel("Message", { exact: true })).toHaveValue("");
  }
  expect([countOf("paused-once"), countOf("said-once")]).toEqual([1, 1]);

  await page.goto(`${curfew.url}/settings/tokens`);
  await button(page, "New token").click();
  await dialogOf(page).getByLabel("Label").fill("made-once");
  await clickTwiceAtOnce(button(dialogOf(page), "Create"));
  await expect(dialogOf(page)).toContainText("shown only this once");
  expect(countOf("made-once")).toBe(1);
});

test("a double click on a switch that saves at once does not switch it back", async ({ page, curfew }) => {
  await page.goto(`${curfew.url}/settings/standing-approvals`);
  const countOf = noteActions(page);
  const name = "People may stop their own agents";
  const box = page.getByRole("checkbox", { name });
  for (const [target, checked] of [
    [box, true],
    [page.locator("label").getByText(name, { exact: true }), false],
  ]) {
    await target.click();
    await expect(box).toBeChecked({ checked });
    await secondClick(page);
  }
  await box.press("Space");
  await expect(box).toBeChecked();
  expect([countOf('"enabled":true'), countOf('"enabled":false')]).toEqual([2, 1]);
});

test("neither Cancel during a save nor a late second click loses a webhook's secret or sends again", async ({
  page,
  curfew,
}) => {
  await page.goto(`${curfew.url}/settings/notifications`);
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/settings/notifications", (route) => released.then(() => route.continue()));
  await button(page, "New webhook").click();
  const dialog = dialogOf(page);
  await dialog.getByLabel("Address").fill(`${curfew.url}/api/v1/agents`);
  await button(dialog, "Add").click();
  await expect(dialog).toContainText("It can no longer be cancelled");
  await button(dialog, "Cancel").click({ force: true });
  await page.keyboard.press("Escape");
  await page.mouse.click(5, 5);
  await check(page, "a webhook being saved");
  release();
  await expect(dialog).toContainText("whsec_");

  await page.mouse.click(5, 5);
  await button(dialog, "Done").hover();
  await secondClick(page);
  await expect(dialog).toContainText("whsec_");
  await button(dialog, "Done").click();

  const countOf = noteActions(page);
  await button(page, "Send a test").click();
  await expect(page.getByText("It answered 401.")).toBeVisible();
  await expect(button(page, "Send a test")).toBeEnabled();
  await button(page, "Send a test").hover();
  await secondClick(page);
  await page.getByRole("button", { name: /^Remove/ }).click();
  await button(dialog, "Remove").click();
  await expect(page.getByText("There are no webhooks.")).toBeVisible();
  // The test and the removal.
  expect(countOf("hook_")).toBe(2);
});

test("the invitation and sign-in forms are posted once, and again after an edit", async ({
  browser,
  curfew,
}) => {
  const { invitation } = await curfew.person("vera", "viewer");
  const page = await browser.newPage();
  /** Whether the browser would post it. The page stays, as it does while an answer is awaited. */
  const submit = () =>
    page.evaluate(() => {
      let isPosted = false;
      const note = (event: Event) => {
        isPosted = !event.defaultPrevented;
        event.preventDefault();
      };
      window.addEventListener("submit", note, { once: true });
      document.forms[0].requestSubmit();
      return isPosted;
    });
  for (const url of [invitation.url, `${curfew.url}/sign-in`]) {
    await page.goto(url);
    if (url !== invitation.url) await page.getByLabel("Name or email").fill("vera");
    // Tried again until the page's script has loaded.
    await expect(async () => {
      await page.getByLabel("Password").fill("a long enough password");
      expect([await submit(), await submit()]).toEqual([true, false]);
    }).toPass();
    await page.getByLabel("Password").fill("another long password");
    expect(await submit()).toBe(true);
  }
  await page.close();
});

test("a click or a tap beside a dialog closes it, but not the second half of the double click that opened it", async ({
  browser,
  curfew,
}) => {
  const page = await join(browser, curfew, "vera", "viewer", { hasTouch: true });
  await page.goto(`${curfew.url}/settings/tokens`);
  for (const clickBeside of [() => page.mouse.click(5, 500), () => page.touchscreen.tap(5, 500)]) {
    await button(page, "New token").click();
    await expect(dialogOf(page).getByLabel("Label")).toBeFocused();
    await page.mouse.move(5, 500);
    await secondClick(page);
    await dialogOf(page).getByLabel("Label").fill("still open");
    await clickBeside();
    await expect(dialogOf(page)).toBeHidden();
  }
  await page.context().close();
});
