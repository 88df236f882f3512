import fs from "node:fs";
import { button, confirm, dialogOf, expect, openVerb, rowOf, test } from "../browser/fixtures";
import { pidsIn, until } from "../support/processes";
import { addedTrees, say, setUpCli, startModel } from "./agent-clis";

for (const cli of ["claude", "codex"]) {
  test(`the real ${cli} --worktree keeps a dirty and an ignored file through hibernate, wake and kill`, async ({
    page,
    curfew,
  }, { outputDir }) => {
    const shoot = (name: string) => page.screenshot({ path: `${outputDir}/${name}.png` });
    const project = curfew.repository();
    fs.writeFileSync(`${project}/.gitignore`, "ignored.txt\n");
    curfew.commit(project);
    const env = setUpCli(cli, curfew.directory(), await startModel(curfew), project);
    const variables = Object.entries(env).map(([key, value]) => `${key}=${value.replace(curfew.root, "~")}`);

    const dialog = dialogOf(page);
    await page.getByRole("button", { name: "New agent" }).first().click();
    await dialog.getByLabel("Name").fill("forester");
    await dialog.getByLabel("Command").fill(`${variables.join(" ")} ${cli} --worktree`);
    await dialog.getByLabel("Directory").fill(project);
    await button(dialog, "Start agent").click();
    const agent = await until(async () => (await curfew.api("/agents")).agents[0]);
    expect(agent.harness).toBe(cli);
    await say(curfew, agent, "one");

    const [tree] = addedTrees(curfew, project);
    const files = [`${tree}/dirty.txt`, `${tree}/ignored.txt`];
    for (const file of files) fs.writeFileSync(file, "work");
    const expectKept = async () => {
      expect(files.map((file) => fs.readFileSync(file, "utf8"))).toEqual(["work", "work"]);
      expect(addedTrees(curfew, project)).toEqual([tree]);
      expect((await curfew.agent(agent)).directory).toBe(tree);
    };
    await expect(rowOf(page, "forester")).toContainText("1 uncommitted", { timeout: 60_000 });
    await shoot("fleet");

    await expect(await openVerb(page, "Hibernate", "forester")).toContainText("dirty.txt");
    await shoot("hibernate");
    await confirm(page, "Hibernate", "Hibernated");
    expect([...pidsIn(tree), ...pidsIn(project)]).toEqual([]);
    await expectKept();

    await expect(await openVerb(page, "Wake", "forester")).toContainText(`It goes back to ${tree}.`);
    await shoot("wake");
    await confirm(page, "Wake", "Woken");
    await say(curfew, agent, "one", "two");
    await expectKept();

    await expect(await openVerb(page, "Kill", "forester")).toContainText("dirty.txt");
    await shoot("kill");
    await dialog.getByLabel("Leave the files as they are").check();
    await button(dialog, "Kill").click();
    await expect(dialog.getByRole("status").getByText("Killed", { exact: true })).toBeVisible();
    await shoot("killed");
    expect([...pidsIn(tree), ...pidsIn(project)]).toEqual([]);
    await expectKept();
    // Those that end in a number are of the directory that it was launched in.
    const snapshots = curfew
      .git(project, "for-each-ref", "--format=%(refname)", "refs/curfew/rescue")
      .split("\n")
      .filter((ref) => !/-\d+$/.test(ref));
    expect(snapshots.map((ref) => curfew.git(project, "show", `${ref}:dirty.txt`))).toEqual(["work", "work"]);
  });
}
