import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { button, dialogOf, expect, rowOf, test } from "../browser/fixtures";
import { until } from "../support/processes";
import { setUpCli, startModel } from "./agent-clis";

test("real agents that were started by hand join, sleep in their windows, and come back after a reboot", async ({
  page,
  curfew,
}, { outputDir }) => {
  test.setTimeout(600_000);
  const shoot = (name: string) => page.screenshot({ path: `${outputDir}/${name}.png` });
  await curfew.start();
  await curfew.cli("adopt", "--auto", "on");
  const [project, home] = [curfew.repository(), curfew.directory()];
  const model = await startModel(curfew);
  const env = { ...setUpCli("claude", home, model, project), ...setUpCli("codex", home, model, project) };
  const variables = Object.entries(env).flatMap(([key, value]) => ["-e", `${key}=${value}`]);
  const openSession = () =>
    curfew.tmux(
      "new-session",
      "-d",
      "-s",
      "work",
      "-x",
      "160",
      "-y",
      "40",
      "-c",
      project,
      ...variables,
      "bash",
      "--norc",
    );
  const shown = (window: string) => curfew.tmux("capture-pane", "-p", "-t", `work:${window}`);

  openSession();
  // Two of each CLI share one directory, so only proof tells their conversations apart.
  const windows = { auth: "claude", billing: "claude --name invoices", search: "codex", docs: "codex" };
  for (const [window, line] of Object.entries(windows)) {
    curfew.tmux("new-window", "-d", "-t", "work:", "-n", window, "-c", project, "bash", "--norc");
    curfew.tmux("send-keys", "-t", `work:${window}`, `${line} SAY:${window}`, "Enter");
    await until(() => shown(window).includes(`MOCK-${window}`), 90_000);
  }
  execFileSync("claude", ["--bg", "--name", "nightly", "SAY:nightly"], {
    cwd: project,
    env: { ...curfew.env, ...env },
  });
  const firstWords = {
    auth: "auth",
    docs: "docs",
    invoices: "billing",
    nightly: "nightly",
    search: "search",
  };
  const names = Object.keys(firstWords);
  const fleet = async () => (await curfew.api("/agents")).agents;
  const untilAll = (isThere) =>
    expect
      .poll(
        async () =>
          (await fleet())
            .filter(isThere)
            .map(({ name }) => name)
            .sort(),
        { timeout: 120_000 },
      )
      .toEqual(names);
  await untilAll(({ activity, conversationId }) => activity === "idle" && conversationId);
  const conversations = (await fleet()).map(({ conversationId }) => conversationId);
  expect(new Set(conversations).size).toBe(5);
  await expect(rowOf(page, "nightly")).toBeVisible();
  await shoot("joined");

  async function expectEachToRemember(word: string) {
    await untilAll(({ phase, operationId }) => phase === "running" && !operationId);
    expect((await fleet()).map(({ conversationId }) => conversationId)).toEqual(conversations);
    for (const agent of await fleet()) {
      await curfew.api("/messages", { target: agent.id, text: `SAY:${word}` });
      const reply = new RegExp(`MOCK-${word} seen=${firstWords[agent.name]},`);
      await expect.poll(() => curfew.screen(agent), { timeout: 90_000 }).toMatch(reply);
    }
  }

  const panes = curfew.tmux("list-panes", "-a", "-F", "#D #W #{pane_pid}");
  await page.getByLabel("Select all").check();
  await button(page.getByLabel("Selection"), "Hibernate").click();
  await button(dialogOf(page), "Hibernate").click();
  await untilAll(({ phase, operationId }) => phase === "hibernated" && !operationId);
  await button(dialogOf(page), "Close").click();
  fs.writeFileSync(`${outputDir}/asleep.txt`, shown("billing"));
  for (const window of Object.keys(windows)) expect(shown(window)).toContain("is asleep");
  await button(page.getByLabel("Selection"), "Wake").click();
  await button(dialogOf(page), "Wake").click();
  await expectEachToRemember("morning");
  for (const window of Object.keys(windows)) expect(shown(window)).toContain("MOCK-morning");
  expect(curfew.tmux("list-panes", "-a", "-F", "#D #W #{pane_pid}")).toBe(panes);

  await curfew.stop("SIGKILL");
  await curfew.cutPower();
  await startModel(curfew, new URL(model).port);
  openSession();
  await curfew.start();
  await page.reload();
  const banner = page.getByLabel("Interrupted agents");
  await expect(banner).toContainText("5 agents were running before the restart");
  await shoot("interrupted");
  await button(banner, "Restore").click();
  await expectEachToRemember("rebooted");
  await shoot("restored");
  for (const window of ["auth", "invoices", "search", "docs"])
    expect(shown(window)).toContain("MOCK-rebooted");
});
