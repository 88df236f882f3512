import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { NO_TOKENS } from "@/lib/backends/harnesses/records/entries";
import { spendOf } from "@/lib/runtime/meters/readings";
import { currentRuntime, systemContext } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { conversationOf } from "@/lib/use-cases/agents/conversation";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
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

test("a row that was read just before an agent's last save still gives its spend and conversation", async () => {
  const runtime = currentRuntime();
  const agent = await recordingAgent(curfew, "brief");
  const early = await getAgent(runtime.db, agent.id);
  agent.write(prompt("Count them"), response("Four."));
  await spent(agent, 1000);
  await curfew.perform("force-kill", agent);
  await until(() => !runtime.meters.find(agent.id));
  expect(spendOf(runtime, early)).toMatchObject({ outputTokens: 1000 });
  expect((await conversationOf.for(systemContext(runtime), early, 10)).items).toHaveLength(2);
});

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

test("a reading that comes after a purge counts its tokens, and brings back no text", async () => {
  const agent = await recordingAgent(curfew, "late");
  agent.write(prompt("Keep s3cret safe"), response("Yes."));
  await spent(agent, 1000);
  await curfew.perform("force-kill", agent);
  await curfew.cli("log", "purge", "--agent", agent.id, "--yes");
  const { db, meters } = currentRuntime();
  const row = await getAgent(db, agent.id);
  await meters.exclusively(async () => {
    const meter = await meters.open(row);
    meter.enterConversation({ id: agent.conversationId, file: agent.file, harness: "claude" });
    meter.see({ kind: "prompt", text: "Keep s3cret safer", at: Date.now() }, null, { mayChangeTask: true });
  });
  await meters.report(row, { id: "late", model: null, tokens: { ...NO_TOKENS, output: 5 } });
  expect(await getAgent(db, agent.id)).toMatchObject({ askedTask: null, metered: { conversations: [] } });
  await seen(agent).toMatchObject({ task: null, spend: { outputTokens: 1005 } });
});

test("ls, spend, read, wait and the metrics tell of it, and its text stays text", async () => {
  const workspace = "told";
  const agent = await recordingAgent(curfew, "told", { workspace });
  agent.write(prompt("Mend \x1b[2Jthe cart"), failures(5));
  await seen(agent).toMatchObject({ spend: { outputTokens: 5000 }, alerts: [{ kind: "looping" }] });
  const printed = async (...args) => (await curfew.run([...args, "--workspace", workspace])).stdout;
  const [ls, spend, read] = [await printed("ls"), await printed("spend"), await printed("read", "told")];
  expect(ls).toMatch(/told +Looping +\$0\.09 .*the cart\n.*“npm test” has failed the same way 5 times/s);
  expect(spend).toMatch(/told +\$0\.09.*not a bill/s);
  expect(read).toMatch(/the cart.*npm test/s);
  expect(ls + read).not.toContain("\x1b");
  await expect
    .poll(() => curfew.metrics(), { timeout: 30_000 })
    .toContain('curfew_tokens_total{workspace="told",model="claude-sonnet-4-5",kind="output"} 5000');
  expect(await curfew.metrics()).toContain('curfew_alerts{workspace="told",kind="looping"} 1');
  await until(async () => (await curfew.events(agent)).some(({ type }) => type === "alert.raised"));

  expect(await curfew.cli("wait", agent.id, "--for", "ended", "--timeout", "100ms")).toMatchObject({
    status: 3,
    isMet: false,
  });
  const waiting = curfew.cli("wait", agent.id, "--for", "ended");
  const { receipt } = await curfew.perform("force-kill", agent);
  expect(await waiting).toMatchObject({ status: 0, agent: { phase: "terminated" } });
  expect(receipt.spend).toMatchObject({ outputTokens: 5000 });
});

test("any agent can report its usage, once for each id, and a wrong report adds nothing", async () => {
  const agent = await curfew.caller("reporter");
  const usage = ["--model", "claude-sonnet-4-5", "--input-tokens", "1000", "--output-tokens", "1000"];
  for (const _ of [1, 2]) await agent.cli("report", ...usage, "--usage-id", "a");
  await agent.cli("report", "--cost-usd", "0.5");
  expect((await agent.cli("report", "--output-tokens", "-3")).error.message).toContain(
    "must not be negative",
  );
  expect((await curfew.agent(agent)).spend).toMatchObject({ outputTokens: 1000, costUsd: 0.518 });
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
  const heir = await curfew.claude("heir", {
    workspace: "again",
    cwd: first.directory,
    args,
    quirks: "session-file",
  });
  await seen(heir).toMatchObject({ task: "Port the API", spend: null });
  first.write(response("Six."));
  await spent(heir, 1000);
  expect((await curfew.api("/spend?workspace=again")).total.outputTokens).toBe(6000);
});
