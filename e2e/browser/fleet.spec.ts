import { pidsIn, signal } from "../support/processes";
import { COUNTER, SLEEPER, sh } from "../support/programs";
import { button, dialogOf, expect, rowOf, test } from "./fixtures";

const names = (page) => page.locator("tbody th a");

test("filters live in the URL, and no match does not look like an empty fleet", async ({ page, curfew }) => {
  await curfew.spawn("api", SLEEPER, { issue: "X-1" });
  await curfew.perform("pause", await curfew.spawn("web", SLEEPER, { workspace: "shop" }));
  await page.getByRole("button", { name: "1 paused" }).click();
  await expect(page).toHaveURL(/show=paused/);
  await page.reload();
  await expect(names(page)).toHaveText(["web"]);
  await page.keyboard.press("/");
  await page.keyboard.type("api");
  await expect(page.getByText("No agent matches")).toBeVisible();
  await button(page, "Clear the filters").click();
  await page.getByLabel("Grouping").selectOption("issue");
  await expect(page.locator("tbody th[scope=rowgroup]")).toHaveText([/X-1/, /No issue/]);
});

test("a slow or failed load never looks like an empty fleet", async ({ page }) => {
  const held = [];
  await page.route("**/api/v1/agents?*", (route) => void held.push(route));
  await page.reload();
  await expect(page.getByText("Loading the fleet")).toBeVisible();
  await page.route("**/api/v1/agents?*", (route) => route.abort());
  await Promise.all(held.map((route) => route.abort().catch(() => {})));
  await expect(page.getByText("Could not load the fleet")).toBeVisible();
  await expect(page.getByText("No agents yet")).toBeHidden();
});

test("rows do not move under the pointer, and settle when it leaves", async ({ page, curfew }) => {
  const first = await curfew.spawn("b", SLEEPER);
  await curfew.spawn("c", SLEEPER);
  await page.goto(`${curfew.url}/?sort=name&show=running`);
  await button(page, "Kill c").hover();
  const before = await button(page, "Kill c").boundingBox();
  await curfew.spawn("a", SLEEPER);
  await curfew.session("unadopted", SLEEPER);
  signal(pidsIn(first.directory)[0], "SIGKILL");
  await expect(rowOf(page, "b")).toContainText("Exited");
  await expect(names(page)).toHaveText(["b", "c", "a"]);
  expect((await button(page, "Kill c").boundingBox()).y).toBeCloseTo(before.y, 0);
  await page.mouse.move(0, 0);
  await expect(names(page)).toHaveText(["a", "c"]);
});

test("fourteen agents fit; a range can be selected, and the bar counts the rows that the filter hides", async ({
  page,
  curfew,
}) => {
  const agents = [];
  for (let n = 10; n < 24; n++) agents.push(await curfew.spawn(`n${n}`, SLEEPER));
  await expect(rowOf(page, "n23")).toBeInViewport({ ratio: 1 });
  await page.getByLabel("Select n11").click();
  await page.getByLabel("Select n13").click({ modifiers: ["Shift"] });
  await page.getByLabel("Search agents").fill("n12");
  const bar = page.getByRole("region", { name: "Selection" });
  await expect(bar).toContainText("3 selected, 2 hidden by the filter");

  await button(bar, "Force kill").click();
  await expect(dialogOf(page)).toContainText("n11, n12, n13");
  await dialogOf(page).getByLabel("Reason").fill("batch");
  await dialogOf(page).getByLabel("to confirm").fill("3");
  await button(dialogOf(page), "Force kill").click();
  await expect(dialogOf(page)).toContainText("3 of 3 finished");
  expect(agents.filter(({ directory }) => pidsIn(directory).length === 0).map(({ name }) => name)).toEqual([
    "n11",
    "n12",
    "n13",
  ]);
});

test("the keys move, select and open, and none stops anything without its dialog", async ({
  page,
  curfew,
}) => {
  await curfew.spawn("one", SLEEPER);
  const two = await curfew.spawn("two", SLEEPER);
  await expect(names(page)).toHaveCount(2);
  for (const key of "jjx") await page.keyboard.press(key);
  await expect(page.getByLabel("Select two")).toBeChecked();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "two" })).toBeVisible();

  await page.keyboard.press("Control+k");
  await dialogOf(page).getByRole("combobox").fill("kill two");
  await expect(page.getByRole("option", { selected: true })).toHaveText("Kill two…");
  await page.keyboard.press("Enter");
  await expect(button(dialogOf(page), "Cancel")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(dialogOf(page)).toBeHidden();
  expect(await curfew.agent(two)).toMatchObject({ phase: "running", operationId: null });
  await page.keyboard.press("?");
  await expect(dialogOf(page)).toContainText("Select the row");
});

test("names, reasons and output are shown as text", async ({ page, curfew }) => {
  const markup = `<img src=x onerror="document.title='pwned'">`;
  const agent = await curfew.spawn(markup, sh('printf "\\033[31m%s\\033[0m\\n" "$MARKUP"; exec sleep 180'), {
    env: { MARKUP: markup },
  });
  await expect(rowOf(page, markup).getByText(markup)).toHaveCount(2);
  await page.getByRole("link", { name: markup }).click();
  await expect(page.getByRole("log").getByText(markup)).toHaveCSS("color", "rgb(255, 127, 128)");
  await curfew.api("/operations", { verb: "kill", targets: [agent.id], reason: markup });
  await expect(page.getByRole("region", { name: "Timeline" })).toContainText(`${markup}. ${markup}`);
  await expect(page.locator("main img")).toHaveCount(0);
});

test("the agent's page types into its terminal, shows its processes and diff, and later its last screen and receipt", async ({
  page,
  curfew,
}) => {
  const script = `echo ready; read line; echo "heard $line"; printf 'Push? [y/n] '; read answer; echo "answer $answer"; ${COUNTER[2].split("&")[0]}`;
  const agent = await curfew.spawn("chatty", sh(script), { cwd: curfew.repository({ dirty: true }) });
  await page.getByRole("link", { name: "chatty" }).click();
  const terminal = page.getByRole("log");
  await page.getByLabel("Message").fill("hello there");
  await button(page, "Send").click();
  await expect(terminal).toContainText("heard hello there");
  await expect(page.getByRole("list", { name: "Sent" })).toContainText("Delivered");
  await expect(page.getByRole("region", { name: "About" })).toContainText("Its screen asks a question.");
  await page.getByLabel("Type into the terminal").press("n");
  await button(page, "Press Enter").click();
  await expect(terminal).toContainText("answer n");
  await expect(page.getByRole("region", { name: "Processes" })).toContainText("sleep 180");
  await expect(page.getByRole("region", { name: "Changes" })).toContainText("+changed");

  await curfew.perform("kill", agent, { allowDirty: true });
  await expect(page.getByRole("region", { name: "Last screen" })).toContainText("answer n");
  const recovery = await page.getByRole("region", { name: "Receipt" }).locator("code").textContent();
  curfew.git(curfew.root, ...recovery.split(" ").slice(1));
  expect(curfew.git(agent.directory, "show", `${recovery.split(" ").at(-2)}:new.txt`)).toBe("new");
});

test("History filters, searches and exports, and its second tab checks the log", async ({ page, curfew }) => {
  await curfew.perform("hibernate", await curfew.spawn("dozing", SLEEPER));
  await curfew.spawn("crashing", sh("exit 9"));
  await page.goto(`${curfew.url}/history`);
  await expect(rowOf(page, "crashing")).toContainText("exit status 9");
  await expect(page.getByRole("figure")).toContainText("1 succeeded");
  await page.getByLabel("Action", { exact: true }).selectOption("hibernate");
  await expect(page.locator("tbody a")).toHaveText(["dozing"]);

  await button(page, "Export").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("menuitem", { name: "JSON Lines" }).click(),
  ]);
  expect(JSON.parse((await (await download.createReadStream()).toArray()).join("")).agentName).toBe("dozing");
  await page.getByLabel("Search history").fill("%");
  await button(page, "Clear the filters").click();

  await page.getByRole("tab", { name: "All events" }).click();
  await button(page, "Check now").click();
  await expect(page.getByText(/log of \d\d events is intact/)).toBeVisible();
  await expect(page.getByRole("table")).toContainText("agent.hibernated");
});
