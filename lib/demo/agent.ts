/** The program that demo agents run. It prints like a coding agent, and calls no model. */
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Behaviour } from "./cast";

const [part = "", file = "", serverPidFile = ""] = process.argv.slice(2);

const paint =
  (code: number) =>
  (text: string): string =>
    `\x1b[${code}m${text}\x1b[0m`;
const [dim, green, yellow, cyan] = [paint(2), paint(32), paint(33), paint(36)];
const between = (low: number, high: number): number => Math.round(low + Math.random() * (high - low));

function exitWithServer(): void {
  const serverPid = Number(fs.readFileSync(serverPidFile, "utf8"));
  setInterval(() => {
    try {
      // Signal 0 only asks whether the process exists.
      process.kill(serverPid, 0);
    } catch {
      process.exit(0);
    }
  }, 1000);
}

function think(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end; ) Math.sqrt(Math.random());
}

function startChild(childPart: string, { detached = false } = {}): void {
  spawn(process.execPath, [process.argv[1] ?? "", childPart, file, serverPidFile], {
    detached,
    stdio: ["ignore", "inherit", "inherit"],
  });
}

const ACTIONS: (() => string)[] = [
  () => `${cyan("Read")} src/${file} ${dim(`(${between(40, 380)} lines)`)}`,
  () => `${cyan("Search")} retryLimit ${dim(`(${between(2, 14)} matches)`)}`,
  () => `${cyan("Plan")} the next change to src/${file}`,
  () => `${cyan("Run")} npm run typecheck ${green("no errors")}`,
  () => `${cyan("Run")} npm test ${green(`${between(40, 96)} passed`)}`,
];

async function work(turns = Number.POSITIVE_INFINITY): Promise<void> {
  const first = between(0, ACTIONS.length);
  for (let turn = 0; turn < turns; turn++) {
    think(between(5, 90));
    console.log(`${green("●")} ${ACTIONS[(first + turn) % ACTIONS.length]?.()}`);
    await sleep(turn < 3 ? 150 : between(1500, 4000));
  }
}

async function askAndWork(): Promise<void> {
  await work(3);
  process.stdout.write(`\n${yellow("Allow git push to origin?")} [y/n] `);
  if (!process.stdin.isTTY) return;
  process.stdin.setRawMode(true);
  const key = await new Promise((resolve) => process.stdin.once("data", (data) => resolve(String(data))));
  process.stdin.setRawMode(false);
  console.log(key === "y" ? "yes" : "no");
  await work();
}

async function idle(): Promise<void> {
  await work(3);
  console.log("\nDone. Ready for the next task.");
  for await (const line of readline.createInterface({ input: process.stdin, terminal: false })) {
    console.log(dim(`Working on: ${line}`));
    await work(4);
    console.log("\nDone. Ready for the next task.");
  }
}

const PARTS: Record<Behaviour | "dev-server" | "test-worker", () => unknown> = {
  works: work,
  idles: idle,
  waits: askAndWork,
  serves: () => {
    startChild("dev-server", { detached: true });
    return work();
  },
  builds: () => {
    startChild("test-worker");
    startChild("test-worker");
    return work();
  },
  hangs: async () => {
    process.removeAllListeners("SIGTERM").on("SIGTERM", () => {});
    await work(3);
    console.log(`${yellow("●")} Backfilling 1,204,311 rows ${dim("(esc to interrupt)")}`);
  },
  "dev-server": () => {
    const server = http.createServer((_, response) =>
      response.end("A Curfew demo agent started this server.\n"),
    );
    server.listen(0, "127.0.0.1", () =>
      console.log(dim(`Dev server on port ${(server.address() as AddressInfo).port}`)),
    );
  },
  "test-worker": () => setInterval(() => think(between(0, 30)), 1000),
};

exitWithServer();
if (part !== "dev-server" && part !== "test-worker") {
  console.log(dim("Curfew demo agent: a real process that only pretends to write code.\n"));
  process.on("SIGTERM", () => {
    console.log(dim("Received SIGTERM. Closing down."));
    setTimeout(() => process.exit(0), 600);
  });
}
await PARTS[part as keyof typeof PARTS]();
