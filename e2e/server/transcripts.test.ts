import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { SLEEPER } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";
import {
  apiError,
  append,
  failures,
  prompt,
  recordingAgent,
  response,
  toLines,
  toolCall,
} from "../support/transcripts";

const curfew = new CurfewWithClaude();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const seen = (agent) => expect.poll(() => curfew.agent(agent), { timeout: 30_000 });
const spent = (agent, outputTokens) => seen(agent).toMatchObject({ spend: { outputTokens } });
const subagentFile = (agent, id) => agent.file.replace(/\.jsonl$/, `/subagents/agent-${id}.jsonl`);

test("a response counts once: written in parts, cut in the middle of a line, and copied to a subagent", async () => {
  const agent = await recordingAgent(curfew, "parts");
  expect(await curfew.agent(agent)).toMatchObject({ spend: null, task: null, alerts: [] });
  const whole = response("Done.", { id: "one" });
  const line = toLines([whole]);
  agent.write(prompt("Mend the\nparser"), response("Well", { id: "one", usage: { output_tokens: 1 } }));
  fs.appendFileSync(
    agent.file,
    `not JSON\nnull\n{"type":"user","timestamp":"2026-01-01","message":{"content":[null]}}\n${line.slice(0, 80)}`,
  );
  await spent(agent, 1);
  fs.appendFileSync(agent.file, line.slice(80));
  await spent(agent, 1000);
  append(subagentFile(agent, "a"), prompt("Not its task"), whole, response("Found it."));
  await seen(agent).toMatchObject({
    task: "Mend the parser",
    model: "claude-sonnet-4-5",
    spend: { inputTokens: 2000, outputTokens: 2000, costUsd: 0.036, isEstimate: false },
  });
  expect((await curfew.agent(agent)).spend.costUsdPerHour).toBeGreaterThan(0);
});

test("alerts come with their evidence, name a subagent, and go with their cause", async () => {
  const agent = await recordingAgent(curfew, "alerts");
  agent.write(prompt("Fix the tests"));
  fs.mkdirSync(subagentFile(agent, "b").replace(/[^/]*$/, ""), { recursive: true });
  fs.writeFileSync(
    subagentFile(agent, "b").replace(/jsonl$/, "meta.json"),
    '{"description":"Run the suite"}',
  );
  append(subagentFile(agent, "b"), failures(6));
  await seen(agent).toMatchObject({
    alerts: [
      {
        kind: "looping",
        detail: "“npm test” has failed the same way 6 times, in the subagent “Run the suite”.",
      },
    ],
  });
  append(subagentFile(agent, "b"), toolCall("auth.js", "ok", { name: "Edit" }));
  await seen(agent).toMatchObject({ alerts: [] });
  const reset = Math.ceil(Date.now() / 1000) + 3600;
  agent.write(apiError(`Usage limit reached|${reset}`, "rate_limit", 429));
  await seen(agent).toMatchObject({
    alerts: [{ kind: "rate-limited", until: new Date(reset * 1000).toISOString() }],
  });
  agent.write(apiError("Invalid API key", "authentication_failed", 401));
  await seen(agent).toMatchObject({ alerts: [{ kind: "failing" }] });
  agent.write(response("Back again."));
  await seen(agent).toMatchObject({ alerts: [] });
});

test("an ended agent keeps its task, spend and conversation, which count in its tree, until a purge", async () => {
  const parent = await curfew.spawn("parent", SLEEPER, { workspace: "tree" });
  const child = await recordingAgent(curfew, "child", { workspace: "tree", parent: parent.id });
  child.write(
    prompt("Keep s3cret safe"),
    failures(3),
    prompt("yes, go on"),
    prompt("This is Curfew. Stop."),
    response("Bye."),
  );
  await curfew.perform("force-kill", child);
  await seen(child).toMatchObject({
    task: "Keep s3cret safe",
    spend: { outputTokens: 4000, costUsdPerHour: 0 },
  });
  await seen(parent).toMatchObject({ spend: null, treeSpend: { outputTokens: 4000 } });
  expect(await curfew.api("/spend?workspace=tree&by=model")).toMatchObject({
    total: { costUsd: 0.072 },
    groups: [{ key: "claude-sonnet-4-5" }],
  });
  const read = (last) => curfew.api(`/agents/${child.id}/conversation?last=${last}`);
  expect(await read(4)).toMatchObject({
    hasEarlier: true,
    items: [
      { text: "npm test", count: 3, isError: true },
      { isFromCurfew: false },
      { isFromCurfew: true },
      { text: "Bye." },
    ],
  });
  expect(JSON.stringify(await curfew.events(child))).not.toContain("s3cret");
  await curfew.cli("log", "purge", "--agent", child.id, "--yes");
  await seen(child).toMatchObject({ task: null, spend: { outputTokens: 4000 } });
  expect(await read(4)).toMatchObject({ items: [], unavailable: "Its conversation was purged." });
});

test("a crash, a restart, a fork and a resume by another agent count nothing twice, and lose nothing", async () => {
  const first = await recordingAgent(curfew, "first", { workspace: "again" });
  const model = "house-model";
  const history = [prompt("Port the API"), response("One.", { model }), response("Two.", { model })];
  first.write(history, apiError("Credit balance is too low", "billing_error", 400));
  await seen(first).toMatchObject({ spend: { outputTokens: 2000, costUsd: null } });
  await curfew.configure({ prices: { [model]: { input: 1, output: 9 } } }).start();
  await seen(first).toMatchObject({
    task: "Port the API",
    spend: { costUsd: 0.02 },
    alerts: [{ kind: "failing" }],
  });

  first.write(response("Three."));
  await spent(first, 3000);
  await curfew.stop("SIGKILL");
  first.write(response("Four."));
  await startInProcess(curfew);
  await spent(first, 4000);
  await curfew.perform("force-kill", first);

  const fork = await recordingAgent(curfew, "fork", { workspace: "again" });
  fork.write(history, response("Five."));
  await spent(fork, 1000);
  const args = ["--resume", first.conversationId];
  const heir = await curfew.claude("heir", { workspace: "again", cwd: first.directory, args });
  await seen(heir).toMatchObject({ task: "Port the API", spend: null });
  first.write(response("Six."));
  await spent(heir, 1000);
  expect((await curfew.api("/spend?workspace=again")).total.outputTokens).toBe(6000);
});
