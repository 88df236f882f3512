import { expect, openVerb, test } from "../browser/fixtures";
import { composeLabels, dockerOf } from "../support/docker";
import { SLEEPER } from "../support/programs";
import { startTestbed, type Testbed } from "../support/testbeds";

let bed: Testbed;
test.beforeAll(async () => {
  bed = await startTestbed("docker");
});
test.afterAll(() => bed.down());

test("a container is started and killed from the browser, and a stack from an agent's directory is stopped only if ticked", async ({
  page,
  curfew,
}) => {
  const docker = dockerOf(bed);
  await curfew.stop();
  curfew.env.DOCKER_HOST = bed.env.DOCKER_HOST;
  await curfew.start();
  await page.reload();
  const dialog = page.getByRole("dialog");
  const kill = async (name: string) => {
    await openVerb(page, "Kill", name);
    await expect(dialog).toContainText("Ends");
  };
  const confirm = async () => {
    await dialog.getByRole("button", { name: "Kill", exact: true }).click();
    await expect(dialog.getByRole("list", { name: "Containers stopped" })).toBeVisible();
  };

  await page.getByRole("button", { name: "New agent" }).first().click();
  await dialog.getByLabel("Name").fill("boxed");
  await dialog.getByLabel("Command").fill("sleep 180");
  await dialog.getByLabel("Directory").fill(curfew.directory());
  await dialog.getByRole("radio", { name: /^docker/ }).check();
  await dialog.getByLabel("Image", { exact: true }).fill(bed.env.TESTBED_IMAGE);
  await dialog.getByRole("button", { name: "Start agent" }).click();
  await expect.poll(docker.running).toHaveLength(1);
  await kill("boxed");
  await confirm();
  expect(await docker.all()).toEqual([]);
  await page.keyboard.press("Escape");

  const agent = await curfew.spawn("local", SLEEPER);
  await docker.run("own-db", { Labels: { "curfew.agent": agent.id } });
  for (const project of ["shop", "blog"])
    await docker.run(`${project}-web`, { Labels: composeLabels(project, agent.directory) });
  await kill("local");
  await expect(dialog).toContainText("own-db");
  await expect(dialog.getByRole("checkbox", { checked: false })).toHaveCount(2);
  await dialog.getByRole("checkbox", { name: /shop/ }).check();
  await confirm();
  expect(await docker.running()).toEqual(["blog-web"]);
});
