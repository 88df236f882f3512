import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { pidsIn, signal } from "../e2e/support/processes";
import { findChromium } from "../scripts/setup/system-packages.js";
import { spawnIdlers, timeKill, withServer } from "./fleet";
import { memoryMbOf, ms, percentile, percentOfCore, race, report, reportRatio, timed } from "./measure";
import { withPeers } from "./peers";

async function reportIdle(curfew, count: number) {
  // An agent counts as working for its first ten seconds.
  await sleep(12_000);
  const [percent, mb] = [await percentOfCore(curfew.server.pid, 120), memoryMbOf(curfew.server.pid)];
  const target = count === 1000 ? { text: "2% and 350 MB", isMet: percent < 2 && mb < 350 } : undefined;
  report(`${count} idle agents and 8 tabs`, `${percent.toFixed(1)}% of a core, ${Math.round(mb)} MB`, target);
}

async function reportFreshness(curfew, agents) {
  const times = [];
  for (const agent of agents) {
    await curfew.type(agent, "stirring");
    const isShown = async () => (await curfew.agent(agent)).activity === "working";
    times.push(
      await timed(async () => {
        while (!(await isShown())) await sleep(50);
      }),
    );
  }
  const longest = Math.max(...times);
  report(
    "Output until its agent is shown as working, with 1000 agents",
    `${ms(longest)} at most, of ${times.length}`,
    {
      text: "3 s",
      isMet: longest <= 3000,
    },
  );
}

async function reportList(curfew) {
  await withPeers(async ({ startInPm2, timePm2 }) => {
    await startInPm2(500);
    const times = await race(7, {
      curfew: () => timed(() => curfew.run(["ls", "--json"])),
      pm2: () => timePm2("jlist"),
    });
    reportRatio("ls --json with 500 agents", times.curfew, "pm2 jlist", times.pm2, 0.5);
  });
}

async function reportDeaths(page, doomed) {
  const times = [];
  for (const { name, directory } of doomed) {
    const status = page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });
    const [row, [pid]] = [await status.elementHandle(), pidsIn(directory)];
    await sleep(700);
    times.push(
      await timed(() =>
        Promise.all([
          page.waitForFunction((element) => element.textContent.includes("Exited"), row),
          signal(pid, "SIGKILL"),
        ]),
      ),
    );
  }
  const p95 = percentile(times, 0.95);
  report(
    "A death, until a browser shows it, with 500 agents",
    `${ms(p95)} at the 95th percentile of ${times.length}`,
    { text: "1 s", isMet: p95 < 1000 },
  );
}

async function reportTable(page, name: string) {
  const frames = await page.evaluate(async () => {
    const gaps = [];
    for (let last = performance.now(); gaps.length < 200; last += gaps.at(-1)) {
      window.scrollBy(0, 60);
      gaps.push((await new Promise(requestAnimationFrame)) - last);
    }
    window.scrollTo(0, 0);
    return gaps;
  });
  const filtering = await timed(async () => {
    await page.getByLabel("Search agents").fill(name);
    await page.waitForFunction(() => document.querySelectorAll("tbody tr a").length === 1);
  });
  report(
    "The table with 1000 agents",
    `frames of ${ms(percentile(frames, 0.5))} (median) and ${ms(percentile(frames, 0.95))} (95th) while scrolling, ${ms(filtering)} to filter`,
  );
}

export function largeFleet() {
  return withServer(async (curfew) => {
    const agents = await spawnIdlers(curfew, 100);
    const browser = await chromium.launch({ executablePath: await findChromium() });
    /** Headless tabs all count as visible, so each one fetches as a visible tab does. */
    const withTabs = async (count: number, use: (page) => Promise<void>) => {
      const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
      const { url } = await curfew.cli("open");
      for (let tab = 0; tab < count; tab++)
        await (await context.newPage()).goto(tab === 0 ? url : curfew.url);
      await use(context.pages().at(-1)).finally(() => context.close());
    };
    try {
      await withTabs(8, () => reportIdle(curfew, 100));
      agents.push(...(await spawnIdlers(curfew, 400)));
      await reportList(curfew);
      await withTabs(1, (page) => reportDeaths(page, agents.splice(0, 20)));
      agents.push(...(await spawnIdlers(curfew, 520)));
      await withTabs(8, () => reportIdle(curfew, 1000));
      await reportFreshness(curfew, agents.slice(0, 10));
      await withTabs(1, (page) => sleep(3000).then(() => reportTable(page, agents.at(-1).name)));
      report("Force-kill 1000 agents", ms(await timeKill(curfew, agents)));
    } finally {
      await browser.close();
    }
  });
}
