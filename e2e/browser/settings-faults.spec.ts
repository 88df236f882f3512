// Settings and Approvals say what is so, and change only what was asked.
import { SLEEPER } from "../support/programs";
import { check } from "./accessibility";
import { button, dialogOf, expect, section, test } from "./fixtures";

test("a workspace is mended after a demotion, is not replaced by a new one, and goes once it is empty", async ({
  page,
  curfew,
}) => {
  await curfew.person("dana", "approver");
  await curfew.person("kim", "approver", { email: "kim@example.com" });
  await curfew.api("/workspaces", {
    name: "shop",
    managers: ["dana", "kim"],
    rules: { kill: { quorum: 2, timeLimit: "90s" }, "force-kill": { quorum: 2 } },
  });
  const dialog = dialogOf(page);
  await section(page, "Settings").click();
  await button(page, "Change kim").click();
  await dialog.getByLabel("Role").selectOption("operator");
  await dialog.getByLabel("Email").clear();
  await button(dialog, "Save").click();
  await expect(page.getByRole("listitem").filter({ hasText: "operator" })).not.toContainText("kim@");

  await page.getByRole("link", { name: "Workspaces and rules" }).click();
  const shop = page.getByRole("region", { name: "shop", exact: true });
  await expect(shop.getByText("only 1 person could give one")).toHaveCount(2);
  await check(page, "rules that cannot be met");
  for (const verb of ["kill", "force-kill"]) {
    await button(page, `Change the ${verb} rule of shop`).click();
    await dialog.getByLabel("Approvals needed").fill("1");
    await button(dialog, "Save").click();
    await expect(dialog).toBeHidden();
  }
  await expect(shop).toContainText("1 approval from its managers, within 1 min 30 s");

  await button(page, "New workspace").click();
  await dialog.getByLabel("Name").fill("shop");
  await dialog.getByRole("checkbox").last().check();
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("There is already a workspace shop");
  await button(dialog, "Cancel").click();
  await expect(shop.getByRole("listitem").first()).toHaveText("ManagersdanaChange");

  await button(page, "Remove the workspace shop").click();
  await check(page, "removing a workspace");
  await button(dialog, "Remove").click();
  await expect(shop).toBeHidden();
  await expect(button(page, "Remove the workspace default")).toHaveCount(0);
});

test("a missing variable, an expired standing approval and an ntfy address without a topic are each pointed out", async ({
  page,
  curfew,
}) => {
  const grant = { holder: "policies", verbs: ["kill"], expiresIn: "1s", reason: "one night" };
  await curfew.api("/standing-approvals", grant);
  await curfew.api("/templates", {
    name: "keyed",
    command: "sleep 180",
    directory: curfew.directory(),
    variables: ["ABSENT_KEY"],
  });
  const dialog = dialogOf(page);
  await button(page, "New agent").first().click();
  await dialog.getByLabel("Template").selectOption("keyed");
  await dialog.getByLabel("Name").fill("keyless");
  await expect(dialog).toContainText("has no ABSENT_KEY");
  await check(page, "a new agent without its variable");
  await button(dialog, "Start agent").click();
  await expect(dialog.getByRole("alert")).toContainText("has no ABSENT_KEY");

  await page.goto(`${curfew.url}/settings/templates`);
  await expect(page.getByText("has no ABSENT_KEY")).toBeVisible();
  await check(page, "a template without its variable");

  await page.getByRole("link", { name: "Standing approvals" }).click();
  await expect(page.getByText("Expired: Any policy could kill any agent.")).toBeVisible();
  await check(page, "an expired standing approval");

  await page.getByRole("link", { name: "Notifications" }).click();
  await page.setViewportSize({ width: 390, height: 800 });
  await button(page, "New webhook").click();
  await dialog.getByLabel("Format").selectOption("ntfy");
  await dialog.getByLabel("Address").fill(curfew.url);
  await button(dialog, "Add").click();
  await expect(dialog.getByRole("alert")).toContainText("does not end in an ntfy topic");
  await check(page, "a new ntfy webhook");
  await dialog.getByLabel("Address").fill(`${curfew.url}/topic`);
  await button(dialog, "Add").click();
  await expect(page.getByRole("listitem").filter({ hasText: "ntfy" })).toBeVisible();
});

test("a purge says what it will delete before it does", async ({ page, curfew }) => {
  const agent = await curfew.spawn("leaky", SLEEPER);
  await curfew.api("/reports", { agent: agent.id, task: "rotate sk-123" });
  await curfew.perform("force-kill", agent);
  await page.goto(`${curfew.url}/settings/saved-screens`);
  const dialog = dialogOf(page);
  await button(page, "Purge…").click();
  await dialog.getByLabel("Of the agent").fill("leaky");
  await dialog.getByLabel("From before").fill("2099-01-01");
  await button(dialog, "Preview").dblclick();
  await expect(dialog.getByRole("status")).toContainText(/This deletes .* and 1 task list/);
  await check(page, "the preview of a purge");
  await button(dialog, "Cancel").click();
  expect((await curfew.agent(agent)).task).toBe("rotate sk-123");

  await expect(dialog.getByLabel("Of the agent")).toHaveValue("leaky");
  await button(dialog, "Preview").click();
  await button(dialog, "Purge").click();
  await expect(dialog).toContainText(/Purged .* and 1 task list/);
  await button(dialog, "Done").click();
  await expect(dialog).toBeHidden();
  expect((await curfew.agent(agent)).task).toBeNull();
});

test("a request names as many people as it waits for, and says in plain words whose pause it would end", async ({
  page,
  curfew,
}) => {
  const { actor } = await curfew.api("/me");
  const omar = await curfew.person("omar", "approver");
  for (const name of ["dana", "kim"]) await curfew.person(name, "approver");
  await curfew.api("/workspaces", {
    name: "default",
    rules: { unpause: { quorum: 2, approvers: [actor.id, "omar"] } },
  });
  const agent = await curfew.spawn("held", SLEEPER);
  await curfew.perform("pause", agent);
  await omar.ask("unpause", [agent]);
  await section(page, "Approvals").click();
  const card = page.getByRole("article");
  await expect(card).toContainText(`Waiting for ${actor.name}, and dana or kim`);
  await expect(card).toContainText(`Paused by${actor.name}`);
  await check(page, "a request for two approvals");
  await expect(card).not.toContainText(/\bgate/);
});
