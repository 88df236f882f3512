// The driver suite, with Linux's ps made to answer as the one on macOS does.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { conformance } from "@/e2e/support/conformance";
import { DriverBench } from "@/e2e/support/drivers";
import { hostCases } from "@/e2e/support/host-cases";
import { SLEEPER } from "@/e2e/support/programs";

function isSystemProgram(line) {
  try {
    return /^\/(usr\/)?bin\/(?!node|tmux)/.test(fs.readlinkSync(`/proc/${Number.parseInt(line, 10)}/exe`));
  } catch {
    return true;
  }
}

const realSpawnSync = childProcess.spawnSync;

function spawnSyncOnMac(program, args, options) {
  const answer = realSpawnSync(program, args, options);
  if (program !== "ps") return answer;
  // It hides the environment of the system's own programs, and knows no sessions.
  const lines = answer.stdout.split("\n");
  const shown = args[0] === "e" ? lines.filter((line) => !isSystemProgram(line)) : lines;
  const withoutSession = (line) => line.replace(/(?<=^\s*(\d+\s+){3})\d+/, "0");
  return { ...answer, stdout: (args.includes("sid=") ? shown.map(withoutSession) : shown).join("\n") };
}

/** `vi.mock` would miss the modules that an earlier file loaded, and would outlast this one. */
function useSpawnSync(spawnSync) {
  childProcess.spawnSync = spawnSync;
  syncBuiltinESMExports();
}
beforeAll(() => useSpawnSync(spawnSyncOnMac));
afterAll(() => useSpawnSync(realSpawnSync));

const onMac = (backend) =>
  new DriverBench(backend, { CURFEW_CONTAINMENT: "portable", CURFEW_INSPECTOR: "ps" });

conformance("the tmux driver, within the limits of macOS", "host", () => onMac("tmux"));
hostCases("hosts, within the limits of macOS", () => onMac("tmux"), { isMac: true });

test("a directory whose name is not ASCII is read as it is", async () => {
  const bench = onMac("tmux");
  onTestFinished(() => bench.close());
  const directory = `${bench.directory()}/café 日本`;
  fs.mkdirSync(directory);
  await bench.session("accents", SLEEPER, directory);
  expect((await bench.adopt("accents")).launch.directory).toBe(directory);
});
