import fs from "node:fs";
import { pidsIn } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { button, confirm, dialogOf, expect, rowOf, test } from "./fixtures";

test("the Rescue panel fills in when a crash's snapshot is done, names what was left out, and drops no line", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository();
  fs.writeFileSync(`${cwd}/schema.sql`, "-- add the users table\nselect 1;\n");
  curfew.commit(cwd);
  fs.writeFileSync(`${cwd}/schema.sql`, "select 1;\n");
  fs.writeFileSync(`${cwd}/huge.bin`, "");
  fs.truncateSync(`${cwd}/huge.bin`, 51 * 2 ** 20);
  curfew.git(cwd, "init", "vendored");
  fs.writeFileSync(`${cwd}/vendored/slow.txt`, "nested work\n");
  fs.writeFileSync(`${cwd}/vendored/.gitattributes`, "slow.txt filter=slow\n");
  const wait = `for n in $(seq 600); do [ -e ${cwd}.go ] || sleep 0.1; done; cat`;
  curfew.git(cwd, "config", "--global", "filter.slow.clean", wait);

  await curfew.spawn("crashed", sh("exit 1"), { cwd });
  await page.getByRole("link", { name: "crashed" }).click();
  const panel = page.getByRole("region", { name: "Rescue" });
  await expect(panel).toContainText("Its rescue snapshot is being taken.");
  fs.writeFileSync(`${cwd}.go`, "");
  await expect(panel.getByRole("list", { name: "Paths left out" })).toHaveText(
    "huge.bin (larger than 50 MB)",
  );
  for (const line of ["--- add the users table", "vendored/slow.txt", "+nested work"])
    await expect(panel.getByText(line, { exact: true })).toBeVisible();
});

test("an agent that exited shows its leftovers with a way to end them, and its work can be branched or downloaded", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository({ dirty: true });
  fs.writeFileSync(`${cwd}/.env`, "KEY=hush\n");
  await curfew.spawn("litterer", sh("setsid sleep 180 >/dev/null 2>&1 & sleep 0.5"), { cwd });
  await expect(rowOf(page, "litterer")).toContainText("Exited, 1 left");
  await page.getByRole("link", { name: "litterer" }).click();
  await button(page, "End them…").click();
  await confirm(page, "Kill", "Killed");
  expect(pidsIn(cwd)).toEqual([]);

  await expect(page.getByText("Its contents are not shown")).toBeVisible();
  await expect(page.getByText("Do not push this snapshot").first()).toBeVisible();
  await expect(page.getByText("KEY=hush")).toHaveCount(0);
  await button(page, "Make a branch").click();
  await expect(page.getByText("It is now branch")).toBeVisible();
  expect(curfew.git(cwd, "show", "rescue/litterer:new.txt")).toBe("new");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download the patch" }).click(),
  ]);
  expect(fs.readFileSync(await download.path(), "utf8")).toContain("+changed");
});

test("starting a new agent says that the directory has changed since the page was loaded, and puts the files back", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository({ dirty: true });
  const agent = await curfew.spawn("drifted", SLEEPER, { cwd });
  await curfew.perform("force-kill", agent);
  await page.goto(`${curfew.url}/agents/${agent.id}`);
  await expect(button(page, "Make a branch")).toBeVisible();
  curfew.git(cwd, "stash", "--include-untracked");

  await button(page, "Start a new agent here").click();
  await expect(dialogOf(page)).toContainText("no longer matches the snapshot");
  await expect(dialogOf(page).getByRole("listitem")).toHaveText([
    "new.txt (missing)",
    "tracked.txt (not the agent's version)",
  ]);
  await button(page, "Put the files back and start").click();
  await expect(page).not.toHaveURL(new RegExp(agent.id));
  expect(curfew.git(cwd, "status", "--short")).toBe("?? new.txt");

  fs.rmSync(`${cwd}/new.txt`);
  await page.goto(`${curfew.url}/agents/${agent.id}`);
  await button(page, "Put the files back").click();
  await expect(page.getByRole("region", { name: "Rescue" })).toContainText("Put 1 file back.");
  expect(fs.readFileSync(`${cwd}/new.txt`, "utf8")).toBe("new\n");
});

test("Settings lists snapshots and removes those that stay ticked, and the agent's page then says so", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository({ dirty: true });
  const agents = {};
  for (const name of ["finished", "wanted", "asleep"]) {
    agents[name] = await curfew.spawn(name, SLEEPER, { cwd });
    await curfew.perform(name === "asleep" ? "hibernate" : "force-kill", agents[name]);
  }
  await page.goto(`${curfew.url}/settings/snapshots`);
  await expect(page.getByText("There are no snapshots that old.")).toBeVisible();
  await page.getByLabel("Older than").selectOption("Any age");
  await expect(page.getByRole("checkbox", { name: "snapshot of asleep" })).toBeDisabled();
  await page.getByRole("checkbox", { name: "snapshot of wanted" }).uncheck();
  await page.getByRole("button", { name: "Remove 1 snapshot" }).click();
  await expect(dialogOf(page).getByRole("listitem")).toHaveText([/^finished \d+[sm] old · \d+ B$/]);
  await button(dialogOf(page), "Remove").click();
  await expect(dialogOf(page)).toContainText("Removed 1 snapshot");
  await button(page, "Done").click();
  await expect(page.getByRole("checkbox")).toHaveCount(2);
  const refs = curfew.git(cwd, "for-each-ref", "refs/curfew");
  expect(Object.values(agents).map(({ id }) => refs.includes(id))).toEqual([false, true, true]);

  await page.goto(`${curfew.url}/agents/${agents.finished.id}`);
  await expect(page.getByRole("region", { name: "Rescue" })).toContainText(
    "Its rescue snapshot was pruned by",
  );
  await expect(button(page, "Make a branch")).toHaveCount(0);
});
