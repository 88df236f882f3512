import { execFile } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { readIfPresent } from "../lib/util/files";

export const run = promisify(execFile);

export async function timed(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function percentile(values: number[], part: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(part * values.length) - 1];
}

/** The median of each contestant. They alternate, so that the machine's noise affects all alike. */
export async function race(rounds: number, contestants: Record<string, () => Promise<number>>) {
  const times = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, measure] of Object.entries(contestants)) times[name].push(await measure());
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, percentile(values, 0.5)]));
}

/** Its own processor time and its children's, such as tmux clients, git and the kept shells that start them. */
export function cpuMsOf(pid: number) {
  const fields = readIfPresent(`/proc/${pid}/stat`)?.split(") ").at(-1).split(" ") ?? [];
  const ownAndCollected = fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0);
  const children = readIfPresent(`/proc/${pid}/task/${pid}/children`)?.match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + cpuMsOf(Number(child)), ownAndCollected);
}

export async function percentOfCore(pid: number, seconds: number, eachSecond = (_: number) => {}) {
  const [before, started] = [cpuMsOf(pid), performance.now()];
  for (let second = 0; second < seconds; second++) {
    eachSecond(second);
    await sleep(started + 1000 * (second + 1) - performance.now());
  }
  return (100 * (cpuMsOf(pid) - before)) / (performance.now() - started);
}

export function memoryMbOf(pid: number) {
  return Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)[1]) / 1024;
}

export const ms = (value: number) => `${Math.round(value).toLocaleString("en")} ms`;

export function report(work: string, figure: string, target?: { text: string; isMet: boolean }) {
  console.log(
    `${work}: ${figure}${target ? `. Target ${target.text}: ${target.isMet ? "met" : "MISSED"}` : ""}`,
  );
}

export function reportRatio(work: string, own: number, peer: string, theirs: number, most: number) {
  report(work, `${ms(own)}, ${(own / theirs).toFixed(2)} × ${peer} (${ms(theirs)})`, {
    text: `${most} ×`,
    isMet: own / theirs <= most,
  });
}
