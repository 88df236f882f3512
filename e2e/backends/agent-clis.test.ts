import { exec } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { withoutColour } from "@/lib/util/terminal-text";
import { Curfew } from "../support/curfew";
import { pidsIn, until } from "../support/processes";
import { ROOT } from "../support/sandbox";
import { setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew({ grace: "10s" });
let modelUrl: string;
const enterSwitch = curfew.intercept("tmux", 'case "$*" in *send-keys*Enter*) exit 0;; esac');

beforeAll(async () => {
  modelUrl = await startModel(curfew);
  await curfew.start();
});
afterAll(() => curfew.close());

afterEach(async ({ task }) => {
  for (const agent of (await curfew.api("/agents")).agents) {
    if (task.result.state === "fail")
      console.log(agent.vitals?.evidence, withoutColour(await curfew.screen(agent)));
    await curfew.perform("force-kill", agent);
  }
});

async function tell(agent, text) {
  const { id } = (await curfew.api("/messages", { target: agent.id, text })).messages[0];
  await expect
    .poll(async () => (await curfew.api(`/messages?ids=${id}`)).messages[0], { timeout: 60_000 })
    .toMatchObject({ status: "delivered" });
}

async function expectSuccess(verb, agent, options = {}) {
  const operation = await curfew.perform(verb, agent, options);
  expect(operation.status, JSON.stringify(operation.steps)).toBe("succeeded");
  return operation;
}

describe.each(process.env.TEST_AGENT_CLIS.split(","))("the real %s", (name) => {
  function project() {
    const cwd = curfew.repository();
    fs.writeFileSync(`${cwd}/.git/info/exclude`, "started.txt\n");
    return { cwd, env: setUpCli(name, curfew.directory(), modelUrl, cwd) };
  }

  test.runIf(["claude", "codex"].includes(name))("takes the documented MCP set-up", async () => {
    const { cwd, env } = project();
    const command = fs
      .readFileSync(`${ROOT}/docs/mcp.md`, "utf8")
      .match(new RegExp(`^${name} mcp add.*`, "m"))[0];
    const options = { cwd, env: { ...curfew.env, ...env, PATH: `${curfew.home}/bin:${curfew.env.PATH}` } };
    const { stdout } = await promisify(exec)(`${command} && ${name} mcp list`, options);
    // Claude Code connects to list its servers, and Codex does not.
    expect(stdout).toMatch(name === "claude" ? /curfew mcp.*Connected/ : /curfew\s+curfew\s+mcp.*enabled/);
  });

  test("is watched, told, hibernated, woken in its conversation, and killed in a tool call with a handoff", {
    timeout: 400_000,
  }, async () => {
    const { cwd, env } = project();
    const agent = await curfew.spawn(name, [name], { cwd, env });
    expect(agent.harness).toBe(name);
    await curfew.untilActivity(agent, "idle");
    await tell(agent, "SAY:one\nand a second line");
    await curfew.untilPrinted(agent, "MOCK-one seen=one");
    // Nothing that the CLI runs by itself may pass for a background job.
    await expect
      .poll(
        async () =>
          (await curfew.api("/policies/preview?workspace=default&policy=idle&limit=1s")).preview.agents,
      )
      .toMatchObject([{ exemption: null }]);

    const hibernation = await expectSuccess("hibernate", agent, { handoff: "agent" });
    expect(hibernation.receipt.handoff).toMatchObject({
      text: "HANDOFF seen=one",
      source: name === "claude" ? "file" : "reply",
    });
    expect(hibernation.receipt.processes.map(({ signal }) => signal)).not.toContain(null);
    expect([pidsIn(cwd), pidsIn(env.HOME), curfew.cgroups()]).toEqual([[], [], []]);
    expect((await curfew.agent(agent)).snapshot).toMatchObject({
      directory: cwd,
      branch: "main",
      conversationId: expect.any(String),
    });

    expect((await curfew.cli("tell", agent.id, "SAY:two")).messages[0].status).toBe("queued");
    expect((await expectSuccess("wake", agent)).summary).toMatch(/resumes conversation/);
    await curfew.untilPrinted(agent, "MOCK-two seen=one,two");

    await tell(agent, "RUN:fg");
    await curfew.untilActivity(agent, "waiting");
    const held = await curfew.cli("tell", agent.id, "SAY:never");
    expect([held.status, fs.existsSync(`${cwd}/started.txt`)]).toEqual([3, false]);
    await curfew.api(`/messages/${held.messages[0].id}/withdraw`, {});
    await curfew.type(agent, "Enter");
    await until(() => fs.existsSync(`${cwd}/started.txt`));
    const { vitals } = await curfew.untilActivity(agent, "working");
    expect(vitals.evidence).toMatch(name === "claude" || name === "codex" ? /says that/ : /screen/);

    const { steps, receipt } = await expectSuccess("kill", agent);
    expect(steps.map(({ status }) => status)).toEqual(Array(8).fill("succeeded"));
    expect(receipt).toMatchObject({ survivors: [], handoff: { text: "HANDOFF seen=one,two,fg" } });
    expect([pidsIn(cwd), pidsIn(env.HOME), curfew.git(cwd, "status", "--short")]).toEqual([[], [], ""]);
    expect(await curfew.screen(agent)).toContain("Done.");
  });

  test("a long message whose Enter is lost is taken out of its input box, and it goes on running", async () => {
    const agent = await curfew.spawn(name, [name], project());
    await curfew.untilActivity(agent, "idle");
    fs.writeFileSync(enterSwitch, "");
    onTestFinished(() => fs.rmSync(enterSwitch, { force: true }));
    const { messages } = await curfew.cli("tell", agent.id, `SAY:lost\n${"and some more\n".repeat(80)}end`);
    expect(messages).toMatchObject([
      { status: "unconfirmed", detail: expect.stringContaining("after Enter") },
    ]);
    fs.rmSync(enterSwitch);
    await tell(agent, "SAY:next");
    await curfew.untilPrinted(agent, "MOCK-next seen=next");
  });

  test.runIf(["claude", "codex"].includes(name))(
    "is not ended by an operator's message or key, and an exit that was allowed is its sender's",
    async () => {
      const operator = await curfew.person(`operator of ${name}`, "operator");
      const agent = await curfew.spawn(name, [name], project());
      await curfew.untilActivity(agent, "idle");
      for (const text of ["/exit", "/qu", "exit", "/logout", "!kill $PPID"])
        expect((await operator.api("/messages", { target: agent.id, text })).httpStatus).toBe(403);
      if (name === "claude")
        expect((await operator.cli("tell", agent.id, "/exot")).messages[0].detail).toContain("could end");
      expect((await operator.cli("tell", agent.id, "SAY:exit")).messages[0].status).toBe("delivered");
      await curfew.untilPrinted(agent, "MOCK-exit");
      await curfew.untilActivity(agent, "idle");

      await curfew.type(agent, "-l", "/exit");
      await curfew.untilPrinted(agent, "/exit");
      expect((await operator.api(`/agents/${agent.id}/keys`, { key: "Enter" })).httpStatus).toBe(403);
      await curfew.api(`/agents/${agent.id}/keys`, { key: "Enter" });
      await expect
        .poll(async () => (await curfew.events(agent)).find(({ type }) => type === "agent.exited"))
        .toMatchObject({ actor: { type: "person" }, summary: expect.stringContaining("after a key press") });
    },
  );

  test("started by hand beside another in one directory, it is adopted and woken in its own conversation", {
    timeout: 400_000,
  }, async () => {
    const { cwd, env } = project();
    const command = ["env", ...Object.entries(env).map(([key, value]) => `${key}=${value}`), name];
    const agents = [];
    for (const word of ["older", "newer"]) {
      await curfew.session(`${name}-${word}`, command, cwd);
      await until(async () =>
        (await curfew.api("/adoptable")).sessions.some(({ harness }) => harness === name),
      );
      agents.push(await curfew.adopt(`${name}-${word}`));
      await curfew.untilActivity(agents.at(-1), "idle");
      await tell(agents.at(-1), `SAY:${word}`);
      await curfew.untilPrinted(agents.at(-1), `MOCK-${word}`);
    }
    const [older, newer] = agents;
    await expectSuccess("hibernate", older);
    await expectSuccess("wake", older);
    for (const [agent, word] of [
      [older, "older"],
      [newer, "newer"],
    ]) {
      await tell(agent, "SAY:again");
      await curfew.untilPrinted(agent, `seen=${word},again`);
    }
  });
});
