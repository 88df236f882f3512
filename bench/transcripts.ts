import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { until } from "../e2e/support/processes";
import { append, response, toLines, toolCall, transcriptOf } from "../e2e/support/transcripts";
import { spawnIdlers, timeKill, withServer } from "./fleet";
import { memoryMbOf, ms, percentile, percentOfCore, report, reportRatio } from "./measure";

const LONG_BYTES = 200 * 2 ** 20;

let spawned = 0;

/** It sits still under Claude Code's name, and the benchmark writes its transcript. */
async function spawnRecorder(curfew, fields = {}) {
  const agent = await curfew.spawn(`recorder-${++spawned}`, [`${curfew.root}/bin/claude`], fields);
  return { ...agent, file: transcriptOf(curfew, await curfew.agent(agent)) };
}

async function reportBusyFleet(curfew) {
  const agents = await pLimit(8).map(Array(100).fill(0), () => spawnRecorder(curfew));
  // As in a real conversation, every other record is a response and the rest are tools' results.
  const calls = new Map();
  function appendOne(second: number) {
    for (const { file } of agents) {
      if (second % 2 === 0)
        calls.set(file, toolCall(`cat ${Math.random()}`, "a line of output\n".repeat(60)));
      append(file, calls.get(file)[second % 2]);
    }
  }
  await percentOfCore(curfew.server.pid, 30, appendOne);
  const [idle, busy] = [[], []];
  for (let round = 0; round < 3; round++) {
    await sleep(11_000);
    idle.push(await percentOfCore(curfew.server.pid, 30));
    busy.push(await percentOfCore(curfew.server.pid, 30, appendOne));
  }
  const [quiet, writing] = [idle, busy].map((values) => percentile(values, 0.5));
  report(
    "100 agents that each append a record a second",
    `${writing.toFixed(1)}% of a core, beside ${quiet.toFixed(1)}% when idle`,
    { text: "5% more", isMet: writing - quiet < 5 },
  );
  await reportFreeze(curfew);
  await timeKill(curfew, agents);
}

async function reportFreeze(curfew) {
  const times = [];
  for (let round = 0; round < 11; round++) {
    const agent = await spawnRecorder(curfew, { budget: "3k tokens" });
    append(agent.file, response("Within it."));
    await until(async () => (await curfew.agent(agent)).spend);
    await sleep(1000 * Math.random());
    const started = performance.now();
    append(agent.file, response("Past it."));
    await until(async () => (await curfew.agent(agent)).frozen, 30_000, 50);
    times.push(performance.now() - started);
  }
  const slowest = Math.max(...times);
  report(
    "From the record that crosses a budget until the agent is frozen, among 100",
    `${ms(percentile(times, 0.5))} (median of 11), ${ms(slowest)} at most`,
    { text: "2 s", isMet: slowest < 2000 },
  );
}

/** Returns how many responses it holds. */
function writeLongTranscript(file: string) {
  let responses = 0;
  for (fs.writeFileSync(file, ""); fs.statSync(file).size < LONG_BYTES; responses += 100) {
    const calls = Array.from({ length: 100 }, () =>
      toolCall(`cat ${Math.random()}`, "a line of output\n".repeat(250)),
    );
    fs.appendFileSync(file, toLines(calls));
  }
  return responses;
}

async function reportCatchUp(curfew) {
  const agent = await spawnRecorder(curfew);
  append(agent.file, response("Hello."));
  const responses = writeLongTranscript(`${curfew.root}/long.jsonl`);
  const victims = await spawnIdlers(curfew, 12);
  const timeKills = async (count: number) => {
    const times = [];
    for (const victim of victims.splice(0, count)) times.push(await timeKill(curfew, [victim]));
    return percentile(times, 0.5);
  };
  await timeKills(2);
  const quiet = await timeKills(5);
  const before = memoryMbOf(curfew.server.pid);
  let most = before;
  const sampling = setInterval(() => {
    most = Math.max(most, memoryMbOf(curfew.server.pid));
  }, 50);
  const counted = async () => (await curfew.agent(agent)).spend.outputTokens / 1000 - 1;
  const started = performance.now();
  await fs.promises.appendFile(agent.file, fs.createReadStream(`${curfew.root}/long.jsonl`));
  await until(async () => (await counted()) > 0);
  const meanwhile = await timeKills(5);
  if ((await counted()) === responses) throw new Error("It had caught up before the kills were over.");
  await until(async () => (await counted()) === responses, 300_000, 1000);
  clearInterval(sampling);
  report(
    `Catching up on 200 MB with ${responses.toLocaleString("en")} responses`,
    `${ms(performance.now() - started)}, and ${Math.round(most - before)} MB more at the peak`,
    { text: "50 MB", isMet: most - before < 50 },
  );
  reportRatio("A force kill meanwhile", meanwhile, "one before", quiet, 1.25);
}

export async function transcripts() {
  for (const part of [reportCatchUp, reportBusyFleet])
    await withServer(async (curfew) => {
      curfew.program("claude", "echo ready; sleep 900");
      await part(curfew);
    });
}
