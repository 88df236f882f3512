import { SLEEPER } from "../support/programs";
import { signInForms } from "../support/sign-in";
import { button, dialogOf, expect, join, rowOf, section, test } from "./fixtures";

async function fillIn(page, opener: string, fields, submit: string) {
  await button(page, opener).click();
  for (const [label, value] of Object.entries(fields))
    await dialogOf(page).getByLabel(label, { exact: true }).fill(value);
  await button(dialogOf(page), submit).click();
}

test("buttons follow a person's role as it changes, and removal sends their open page to sign in", async ({
  page,
  browser,
  curfew,
}) => {
  await curfew.spawn("watched", SLEEPER);
  const vera = await join(browser, curfew, "vera", "viewer");
  await expect(rowOf(vera, "watched")).toBeVisible();
  await expect(vera.getByRole("button", { name: /Kill|Pause|New agent|Stop all/ })).toHaveCount(0);

  await section(page, "Settings").click();
  await button(page, "Change vera").click();
  await dialogOf(page).getByLabel("Role").selectOption("operator");
  await button(dialogOf(page), "Save").click();
  await expect(button(vera, "Kill watched")).toBeVisible();

  await page.getByRole("link", { name: "Templates" }).click();
  await fillIn(
    page,
    "New template",
    { Name: "sleeper", Command: "sleep 180", Directory: curfew.directory() },
    "Save",
  );
  await button(vera, "New agent").click();
  await expect(dialogOf(vera).getByLabel("Template")).toHaveValue("sleeper");
  await expect(dialogOf(vera).getByLabel("Command")).toHaveCount(0);
  await dialogOf(vera).getByLabel("Name").fill("from-template");
  await button(vera, "Start agent").click();
  await expect(rowOf(vera, "from-template")).toBeVisible();

  await page.getByRole("link", { name: "People" }).click();
  await fillIn(page, "Remove vera", {}, "Remove");
  await expect(vera.getByRole("heading", { name: "Sign in to Curfew" })).toBeVisible();
  await vera.context().close();
});

test("a double click on an invitation's button signs in, though the first answer is lost", async ({
  browser,
  curfew,
}) => {
  const { invitation } = await curfew.person("İlker", "viewer");
  const page = await browser.newPage();
  await page.goto(invitation.url);
  await page.getByLabel("Password").fill("a long enough password");
  // The first click arrives, and the second makes the browser drop its answer.
  await page.evaluate(async () => {
    const [form] = document.forms;
    await fetch(form.action, {
      method: "POST",
      credentials: "omit",
      body: new URLSearchParams(new FormData(form)),
    });
  });
  await button(page, "Set password and sign in").click();
  await expect(page.getByRole("navigation", { name: "Sections" })).toBeVisible();
  await page.close();
});

test("an admin sets a password, a token, a rule, a standing approval and a webhook, and each is on record", async ({
  page,
  curfew,
}) => {
  const open = (name: string) =>
    page.getByRole("navigation", { name: "Settings" }).getByRole("link", { name }).click();
  await section(page, "Settings").click();
  await fillIn(page, "Add a person", { Name: "omar" }, "Add");
  await expect(dialogOf(page)).toContainText("/invitation?token=");
  await button(page, "Done").click();

  await open("Tokens");
  await fillIn(page, "New token", { Label: "nightly" }, "Create");
  const { actor } = await curfew.api("/me", undefined, await dialogOf(page).locator("code").innerText());
  await button(page, "Done").click();

  await open("Workspaces and rules");
  await fillIn(
    page,
    "Change the kill rule of default",
    { "Approvals needed": "2", "Time limit": "10 min" },
    "Save",
  );
  await expect(dialogOf(page).getByRole("alert")).toContainText("Nobody could satisfy that rule");
  await dialogOf(page).getByLabel("Approvals needed").fill("1");
  await button(dialogOf(page), "Save").click();
  await expect(page.getByText("within 10 min")).toBeVisible();

  await open("Standing approvals");
  await button(page, "Grant one").click();
  await dialogOf(page).getByLabel("For", { exact: true }).selectOption("person");
  await dialogOf(page).getByLabel("Name").fill("omar");
  await dialogOf(page).getByLabel("Kill", { exact: true }).check();
  await dialogOf(page).getByLabel("Reason").fill("on call");
  await button(dialogOf(page), "Grant").click();
  await expect(page.getByText("omar may kill any agent.")).toBeVisible();

  await open("Notifications");
  await fillIn(page, "New webhook", { Address: `${curfew.url}/api/v1/agents` }, "Add");
  await expect(dialogOf(page)).toContainText("whsec_");
  await button(page, "Done").click();
  await button(page, "Send a test").click();
  await expect(page.getByText("It answered 401.")).toBeVisible();

  await open("Your password");
  // Someone's guesses lock the account, which the new password lifts.
  await Promise.all(Array.from({ length: 10 }, () => signInForms(curfew).signIn(actor.name)));
  await page.getByLabel("New password").fill("a long enough password");
  await button(page, "Set password").click();
  await expect(page.getByText("Your password is set.")).toBeVisible();
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto(`${curfew.url}/settings/backends`);
  await page.getByLabel("Name or email").fill(actor.name);
  await page.getByLabel("Password").fill("a long enough password");
  await button(page, "Sign in").click();
  await expect(page.getByRole("listitem").filter({ hasText: "tmux" })).toContainText("Healthy");

  const { events } = await curfew.api("/log?channel=web");
  expect(
    events
      .map(({ type }) => type)
      .filter((type) => type !== "session.refused")
      .reverse(),
  ).toEqual([
    "session.started",
    "user.added",
    "token.created",
    "call.refused",
    "workspace.changed",
    "standing-approval.granted",
    "webhook.added",
    "password.changed",
    "session.started",
  ]);
});
