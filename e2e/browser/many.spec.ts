import { holdsStill, pidsIn, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER } from "../support/programs";
import { button, dialogOf, expect, rowOf, section, test } from "./fixtures";

test("an issue's group is hibernated as a batch, whose page wakes exactly those again", async ({
  page,
  curfew,
}) => {
  const agents = [];
  for (const [name, issue] of Object.entries({
    one: "WEB-1",
    two: "web-1",
    earlier: "WEB-1",
    other: "WEB-12",
  }))
    agents.push(await curfew.spawn(name, SLEEPER, { issue }));
  await curfew.perform("hibernate", agents[2]);
  await page.getByLabel("Grouping").selectOption("issue");
  await expect(rowOf(page, "earlier")).toContainText("Hibernated");
  await button(page, "Act on all of WEB-1").click();
  await page.getByRole("menuitem", { name: "Hibernate 2 agents…" }).click();
  await button(dialogOf(page), "Hibernate").click();
  await page.getByRole("link", { name: "Open the batch" }).click();
  await expect(page.getByRole("region", { name: "Progress" })).toContainText("2 of 2 finished");
  await expect(page.getByRole("region", { name: "Result for each agent" }).getByRole("group")).toHaveCount(2);

  await button(page, "Wake these again").click();
  await button(dialogOf(page), "Wake").click();
  await expect(dialogOf(page)).toContainText("2 of 2 finished");
  expect(await curfew.phases(agents)).toEqual(["running", "running", "hibernated", "running"]);
});

test("pause all holds everything until it is lifted, stop all spares a service, and a policy shows its effect first", async ({
  page,
  curfew,
}) => {
  const [worker, queue] = [
    await curfew.spawn("worker", COUNTER),
    await curfew.spawn("queue", COUNTER, { kind: "service" }),
  ];
  const act = async (opener: string, label: string, outcome: string) => {
    await button(page, opener).click();
    await button(dialogOf(page), label).click();
    await expect(dialogOf(page)).toContainText(outcome);
  };
  const banner = page.getByRole("region", { name: "The fleet is paused" });
  await act("Pause all", "Pause all", "2 of 2 finished");
  await button(page, "Close").click();
  await expect(banner).toBeVisible();
  expect([await holdsStill(worker.directory), await holdsStill(queue.directory)]).toEqual([true, true]);
  await act("Unpause all…", "Unpause all", "2 of 2 finished");
  await button(page, "Close").click();
  await expect(banner).toHaveCount(0);

  await act("Stop all", "Stop all", "Nothing is left running");
  await button(page, "Close").click();
  expect(pidsIn(worker.directory)).toEqual([]);
  await untilCounting(queue.directory);

  const hungry = await curfew.spawn("hungry", SLEEPER);
  await section(page, "Settings").click();
  await page.getByRole("link", { name: "Policies" }).click();
  await button(page, "Set up the memory policy in default").click();
  await dialogOf(page).getByLabel("Limit").fill("lots");
  await expect(dialogOf(page)).toContainText("must be a size with a unit");
  await expect(button(page, "Turn on")).toBeDisabled();
  await dialogOf(page).getByLabel("Limit").fill("100 kB");
  await expect(dialogOf(page)).toContainText("Right now it would pause 1 agent.");
  await expect(dialogOf(page)).toContainText("left alone: it is a service");
  expect(await curfew.phases([hungry])).toEqual(["running"]);
  await button(page, "Turn on").click();
  await section(page, "Fleet").click();
  await expect(rowOf(page, "hungry")).toContainText("Paused by Memory policy");
});

test("a long fleet draws only the rows near the screen, and every row can still be reached", async ({
  page,
  curfew,
}) => {
  await page.goto("about:blank");
  for (let n = 0; n < 120; n++) await curfew.spawn(`agent-${n}`, SLEEPER, { backend: "process" });
  await page.goto(curfew.url);
  await expect(rowOf(page, "agent-0")).toBeVisible();
  await expect(rowOf(page, "agent-119")).toHaveCount(0);
  await page.keyboard.press("End");
  await expect(rowOf(page, "agent-119")).toBeInViewport();
  await page.keyboard.press("j");
  await expect(rowOf(page, "agent-0")).toBeInViewport();
  await page.getByLabel("Select all").check();
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("120 selected");
});
