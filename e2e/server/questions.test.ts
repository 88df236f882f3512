import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const bash = (name: string, script: string) =>
  curfew.spawn(name, ["timeout", "--foreground", "170", "bash", "-c", `${script}; sleep 170`]);
const asks = (agent, text: string, earlier?) =>
  until(async () => {
    const { question } = await curfew.agent(agent);
    return question?.summary.includes(text) && question.id !== earlier?.id && question;
  }, 60_000);
const answer = ({ id }, body, token?) => curfew.api(`/agents/${id}/answer`, body, token);
const written = ({ directory }, name: string) =>
  until(() => fs.existsSync(`${directory}/${name}`) && fs.readFileSync(`${directory}/${name}`, "utf8"));

test("an answer reaches its own question only, even if the next reads the same, and who gave it is on record", async () => {
  const agent = await bash("twice", "for n in 1 2; do clear; read -p 'Which branch? ' a; echo $a >$n; done");
  const first = await asks(agent, "Which branch?");
  const both = await Promise.all(
    [1, 2].map(() => answer(agent, { text: "release-2", questionId: first.id })),
  );
  expect(both.map(({ error }) => error?.code).sort()).toEqual(["CONFLICT", undefined]);
  await asks(agent, "Which branch?", first);
  expect((await curfew.run(["answer", "twice"])).stdout).toContain("--text TEXT --question q_");
  expect((await curfew.cli("answer", "twice", "--text", "dry", "--dry-run")).answer).toBe("dry");
  expect(await curfew.cli("answer", "twice", "--text", "a\nb")).toMatchObject({
    status: 0,
    isConfirmed: true,
  });
  expect([await written(agent, "1"), await written(agent, "2")]).toEqual(["release-2\n", "a b\n"]);

  const events = (await curfew.events(agent)).filter(({ type }) => type === "question.answered");
  expect(events.map(({ actor }) => actor.type)).toEqual(["person", "person"]);
  expect(JSON.stringify(events)).not.toMatch(/release-2|Which branch/);
  expect((await curfew.api(`/log/texts/${events[0].data.questionHash}`)).text).toBe(
    "Which branch?\n\nAnswer: release-2",
  );
  expect((await curfew.cli("answer", "twice", "--text", "late")).error.code).toBe("CONFLICT");
});

test("a message that was held never becomes an answer, and a prompt that ends in a colon is a question", async () => {
  const script = `read -p 'Commit? [y/n] ' a; read -p 'Commit message> ' b; echo "$b" >message
    read -p 'Tag [v1]: ' c; echo "tag=$c" >tag`;
  const agent = await bash("committer", script);
  const sent = async () => (await curfew.api(`/messages?agentId=${agent.id}`)).messages[0];
  await asks(agent, "Commit?");
  await curfew.api("/messages", { target: agent.id, text: "yes" });
  await until(async () => (await sent()).detail);
  await answer(agent, { option: "yes" });
  await expect
    .poll(sent)
    .toMatchObject({ status: "unconfirmed", detail: expect.stringContaining("not sent") });
  await curfew.cli("tell", agent.id, "Is it fixed?");
  expect(await written(agent, "message")).toBe("Is it fixed?\n");
  await answer(agent, { option: "Keep v1", questionId: (await asks(agent, "Tag [v1]:")).id });
  expect(await written(agent, "tag")).toBe("tag=\n");
});

test("a program that reads one key gets no Enter for its next question, and a secret is not put on record", async () => {
  const script = `read -n1 -p 'Go on? [y/n] ' a; sleep 2; echo; read -s -p 'Unlock code: ' b; echo
    read -p 'API key: ' c; select d in build deploy; do break; done; echo "$a $b $c $d" >got`;
  const agent = await bash("keyed", script);
  await answer(agent, { option: "n", questionId: (await asks(agent, "Go on?")).id });
  await asks(agent, "Unlock code:");
  expect(await answer(agent, { text: "hunter two" })).toMatchObject({ answer: null, isConfirmed: true });
  expect(await asks(agent, "API key:")).toMatchObject({ isSecret: true });
  await answer(agent, { text: "hunter3" });
  await answer(agent, { option: "deploy", questionId: (await asks(agent, "#?")).id });
  expect(await written(agent, "got")).toBe("n hunter two hunter3 deploy\n");
  const events = (await curfew.events(agent)).filter(({ type }) => type === "question.answered");
  const records = await Promise.all(events.map(({ data }) => curfew.api(`/log/texts/${data.questionHash}`)));
  expect(records.map(({ text }) => text.includes("hunter"))).toEqual([false, false, false, false]);
});

test("a permission prompt takes only its own choices, from a person, while it is on the screen", async () => {
  const parent = await curfew.caller("parent");
  const agent = await curfew.claude("careful", { parent: parent.id });
  await curfew.tell(agent, "MENU");
  const { id, options } = await asks(agent, "Do you want to proceed?");
  expect(options).toMatchObject([
    { id: "1", label: "Yes" },
    { id: "2", label: "No" },
  ]);
  expect((await answer(agent, { option: "1" }, parent.token)).error.code).toBe("PERMISSION_DENIED");
  for (const body of [{ option: "7" }, { text: "yes" }])
    expect((await answer(agent, body)).error).toMatchObject({
      code: "INVALID_ARGUMENT",
      hint: "It takes: 1 (Yes), 2 (No).",
    });
  await curfew.type(agent, "Escape");
  await curfew.untilPrinted(agent, "for shortcuts");
  expect((await answer(agent, { option: "1", questionId: id })).error.code).toBe("CONFLICT");
  expect(curfew.logged(agent, "chose")).toEqual(["No"]);
});

test("a finished turn is unread, also after a restart, until a person who could answer has looked", async () => {
  const agent = await curfew.claude("finisher");
  expect((await curfew.agent(agent)).unread).toBeNull();
  await curfew.tell(agent, "hello");
  const { unread } = await until(async () => (await curfew.agent(agent)).unread && curfew.agent(agent));
  expect(await curfew.screen(agent)).toContain(unread.lastWords);
  await curfew.stop();
  await startInProcess(curfew);
  await (await curfew.person("looker", "viewer")).cli("read", "finisher");
  expect((await curfew.untilActivity(agent, "idle")).unread).toEqual(unread);
  await curfew.cli("read", "finisher");
  expect((await curfew.agent(agent)).unread).toBeNull();
  await curfew.tell(agent, "again");
  await until(async () => (await curfew.agent(agent)).unread);
});

test("any character reaches the terminal as itself, and the log counts them without showing them", async () => {
  const agent = await bash("typist", `echo ready; IFS= read -r line; printf %s "$line" >line`);
  await curfew.untilPrinted(agent, "ready");
  const text = `Aa ;'"\\$#{}~- é漢🙂`;
  await curfew.api(`/agents/${agent.id}/keys`, { keys: [...text, "x", "BSpace", "Enter"] });
  expect(await written(agent, "line")).toBe(text);
  expect((await curfew.events(agent)).at(-1).summary).toBe(
    "Typed 18 characters and pressed BSpace, Enter in its terminal.",
  );
  for (const key of ["Enter ; kill-server", "\r", ""])
    expect((await curfew.api(`/agents/${agent.id}/keys`, { keys: [key] })).error.code).toBe(
      "INVALID_ARGUMENT",
    );
});

test("whoever needs approval to kill can type, but not a way out", async () => {
  const agent = await curfew.claude("guarded");
  const operator = await curfew.person("dana", "operator");
  const press = async (...keys) => (await operator.api(`/agents/${agent.id}/keys`, { keys })).error?.code;
  for (const key of ["C-c", "C-d", "C-g", "M-x", "F2", "!"])
    expect(await press(key), key).toBe("PERMISSION_DENIED");
  expect(await press(..."/exit", "Enter")).toBe("PERMISSION_DENIED");
  await curfew.untilPrinted(agent, "/exit");
  expect((await curfew.agent(agent)).phase).toBe("running");
});
