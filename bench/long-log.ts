import fs from "node:fs";
import { openDatabase } from "../db/open";
import { agents } from "../db/schema";
import { Curfew } from "../e2e/support/curfew";
import { appendLives, EVENTS_PER_LIFE, madeUpAgent } from "../e2e/support/made-up-log";
import { until } from "../e2e/support/processes";
import { ROOT } from "../e2e/support/sandbox";
import { spawnIdlers, timeKill } from "./fleet";
import { memoryMbOf, ms, race, report, reportRatio, timed } from "./measure";

const OLD_AGENT = madeUpAgent(12);
const [SHORT, LONG] = [10_000, Number(process.env.BENCH_EVENTS ?? 1_000_000)];

const QUESTIONS = {
  "first page": "/log?withoutSteps=true",
  "a page far back": "/log?cursor=5000",
  outcomes: "/log?outcomesOnly=true",
  "failed outcomes": "/log?outcomesOnly=true&outcome=failed",
  "two filters that never meet": "/log?verb=hibernate&outcome=failed",
  "an old agent": `/log?agent=${OLD_AGENT.name}`,
  "a person who has left": "/log?actor=gone",
  "a small workspace": "/log?workspace=research",
  decisions: "/log?view=decisions",
  "a day with no events": "/log?until=2020-01-01",
  "a common word": "/log?search=branch",
  "a rare word": "/log?search=needle",
  "an agent's name as a search": "/log?search=upgrade-deps-777.",
  "words that are nowhere": "/log?search=cannot+connect",
  "the chart": "/log/overview",
  "the chart of one person": "/log/overview?actor=dana",
};

async function fill(curfew: Curfew, count: number) {
  const { db, write, close } = await openDatabase({
    directory: `${curfew.home}/database`,
    packageRoot: ROOT,
  });
  const now = new Date();
  await db.insert(agents).values({
    ...OLD_AGENT,
    ...{
      kind: "developer",
      backend: "tmux",
      harness: "generic",
      directory: "/",
      command: [],
      runId: "run_0",
    },
    ...{ phase: "terminated", runStartedAt: now, createdAt: now, endedAt: now },
  });
  await appendLives({ write }, 0, count / EVENTS_PER_LIFE);
  await close();
}

function download(curfew: Curfew, path: string, signal?: AbortSignal) {
  return fetch(`${curfew.url}/api/v1${path}`, {
    headers: { authorization: `Bearer ${curfew.token}` },
    signal,
  });
}

async function untilWarm(curfew: Curfew) {
  const backlog = async () => Number((await curfew.metrics()).match(/^curfew_log_search_backlog (\d+)/m)[1]);
  await until(
    async () => (await curfew.api("/log/integrity")).integrity && (await backlog()) < 200,
    900_000,
    2000,
  );
}

async function reportQuestions(short: Curfew, long: Curfew) {
  for (const [question, path] of Object.entries(QUESTIONS)) {
    const asking = (curfew: Curfew) => () =>
      timed(async () => {
        const { error } = await curfew.api(`${path}${path.includes("?") ? "&" : "?"}limit=50`);
        if (error) throw new Error(error.message);
      });
    const times = await race(9, { short: asking(short), long: asking(long) });
    reportRatio(`History, ${question}`, times.long, `at ${SHORT} events`, times.short, 3);
  }
}

/** Compares each kill under load with one on the quiet server that has the short log. */
async function reportKills(quiet: Curfew, busy: Curfew) {
  const killing = (curfew: Curfew) => async () => timeKill(curfew, await spawnIdlers(curfew, 1));
  const loads = {
    // Both words are in every block, and never in one event.
    "a search that must read everything": (signal) =>
      download(busy, "/log?search=spawned&verb=kill", signal).then((answer) => answer.text()),
    "an export": (signal) =>
      download(busy, "/log/export", signal).then((answer) => answer.body.pipeTo(new WritableStream())),
    "a verify": () => busy.api("/log/verify", {}),
  };
  for (const [name, load] of Object.entries(loads)) {
    const stop = new AbortController();
    const loading = (async () => {
      while (!stop.signal.aborted) await load(name === "an export" ? stop.signal : undefined).catch(() => {});
    })();
    const times = await race(7, { quiet: killing(quiet), busy: killing(busy) });
    stop.abort();
    reportRatio(`A force kill during ${name}`, times.busy, "on a quiet server", times.quiet, 2);
    await loading;
  }
}

export async function longLog() {
  const [short, long] = [new Curfew({ template: false }), new Curfew({ template: false })];
  try {
    await fill(short, SHORT);
    await fill(long, LONG);
    await untilWarm(await short.start());
    const warming = await timed(async () => untilWarm(await long.start()));
    const checkpointsMb = fs.statSync(`${long.home}/checkpoints.jsonl`).size / 2 ** 20;
    report(
      `Signing, verifying and summarising ${LONG} events after a start`,
      `${ms(warming)}; then ${Math.round(memoryMbOf(long.server.pid))} MB against ${Math.round(memoryMbOf(short.server.pid))} MB, and ${Math.round(checkpointsMb)} MB of checkpoints`,
    );
    await reportQuestions(short, long);
    await reportKills(short, long);
  } finally {
    await Promise.all([short.close(), long.close()]);
  }
}
