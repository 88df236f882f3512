// The dialogs of the real agent CLIs, answered through Curfew.
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew();
let modelUrl: string;

beforeAll(async () => {
  modelUrl = await startModel(curfew);
  await curfew.start();
});
afterAll(() => curfew.close());

// Outside its plan mode, Codex asks with choices only behind these switches.
const CODEX = [
  "-s",
  "read-only",
  "-c",
  "features.default_mode_request_user_input=true",
  "-c",
  "tools.experimental_request_user_input.enabled=true",
];

describe.each(process.env.TEST_AGENT_CLIS.split(","))("the real %s", { timeout: 400_000 }, (cli) => {
  const hasEveryDialog = cli === "claude" || cli === "codex";
  let agent: { id: string; directory: string };
  let answered: string;

  async function answer(asked: RegExp, reply: RegExp | string) {
    const question = await until(async () => {
      const { question } = await curfew.agent(agent);
      return question && question.id !== answered && asked.test(question.text) && question;
    }, 120_000);
    answered = question.id;
    const given =
      typeof reply === "string"
        ? reply === "no"
          ? [reply]
          : ["--text", reply]
        : [question.options.find(({ label }) => reply.test(label)).id];
    expect(await curfew.cli("answer", agent.id, ...given, "--question", question.id)).toMatchObject({
      isConfirmed: true,
    });
    return question;
  }
  async function tell(text: string) {
    await curfew.untilActivity(agent, "idle");
    await curfew.api("/messages", { target: agent.id, text });
  }
  const exists = (name: string) => fs.existsSync(`${agent.directory}/${name}`);

  test("is trusted with its folder, refused a command, and then allowed it", async () => {
    const cwd = curfew.repository();
    const env = setUpCli(cli, curfew.directory(), modelUrl, hasEveryDialog ? "/elsewhere" : cwd);
    agent = await curfew.spawn(cli, [cli, ...(cli === "codex" ? CODEX : [])], { cwd, env });
    if (hasEveryDialog) await answer(/Trust this folder/, /trust/i);
    await tell("RUN:touch");
    expect((await answer(/touch ran\.txt/, "no")).summary).toBe("Run `touch ran.txt`?");
    await curfew.untilActivity(agent, "idle");
    expect(exists("ran.txt")).toBe(false);
    await tell("RUN:touch");
    await answer(/touch ran\.txt/, /^(Yes(, proceed)?|Allow once)$/);
    await until(() => exists("ran.txt"));
    await until(async () => /MOCK-touch/.test((await curfew.agent(agent)).unread?.lastWords), 60_000);
  });

  test.runIf(hasEveryDialog)(
    "shows an edit, and takes a choice, typed text and several answers",
    async () => {
      await tell("EDIT:notes");
      await answer(/notes\.txt.*2\. second/s, /^Yes(, proceed)?$/);
      await until(() => exists("notes.txt"));
      await tell("ASK:db");
      await answer(/Which database\?/, "DuckDB, please");
      await curfew.untilPrinted(agent, "MOCK-db");
      expect(await curfew.screen(agent)).toContain("DuckDB, please");
      await tell("ASK:many");
      await answer(/Which database\?/, /SQLite/);
      await answer(/Which checks\?/, /Tests/);
      if (cli === "claude") {
        expect((await answer(/Which checks\?/, /Next/)).options[2].isTicked).toBe(true);
        await answer(/SQLite.*Tests/s, /Submit/);
      }
      await curfew.untilPrinted(agent, "MOCK-many");
      expect(await curfew.screen(agent)).toMatch(/SQLite.*Tests/s);
    },
  );
});
