import { spawnSync } from "node:child_process";
import { errnoOf } from "@/lib/errors";
import { unique } from "@/lib/util/collections";
import { MARKER_VARIABLE, type Marks } from "./marks";
import type { Inspector, ProcessInfo } from "./types";

const isLinux = process.platform === "linux";

// macOS prints no usable session id, and has its own flag for the environment.
const COLUMNS = [
  "pid",
  "ppid",
  "pgid",
  isLinux ? "sid" : "sess",
  "tpgid",
  "state",
  "rss",
  "time",
  "lstart",
  "ucomm",
];
const WITH_ENVIRONMENT = isLinux ? "e" : "-E";
const ROW =
  /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(-?\d+)\s+(\S)\S*\s+(\d+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]+ \d{4})\s+(.*?)\s*$/;
const STATES: Record<string, ProcessInfo["state"]> = {
  R: "running",
  T: "stopped",
  t: "stopped",
  D: "uninterruptible",
  U: "uninterruptible",
};

function run(program: "ps" | "lsof", args: string[]): string[] {
  const env = { PATH: "/bin:/usr/bin:/usr/sbin", LC_ALL: "C", TZ: "UTC" } as unknown as NodeJS.ProcessEnv;
  const { error, stdout, stderr, signal } = spawnSync(program, args, {
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: 10_000,
  });
  // Ports and open files are extras, but a failed ps must never look like a machine with no processes.
  if (program === "lsof" && errnoOf(error) === "ENOENT") return [];
  if (error || signal || (program === "ps" && stderr && !stdout))
    throw error ?? new Error(`${program} failed: ${stderr || signal}`);
  return stdout.split("\n").filter(Boolean);
}

/** From `[days-][hours:]minutes:seconds`. */
function cpuMsOf(time: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = time.split(/[-:]/).map(Number).reverse();
  return Math.round((seconds + 60 * (minutes + 60 * (hours + 24 * days))) * 1000);
}

export function parseRow(line: string): ProcessInfo | null {
  const [
    ,
    pid,
    parentPid,
    groupId,
    sessionId,
    foreground,
    state = "",
    kilobytes,
    time = "",
    start = "",
    name = "",
  ] = line.match(ROW) ?? [];
  if (!pid) throw new Error(`ps printed a line that Curfew cannot read: ${line}`);
  if (state === "Z") return null;
  return {
    pid: Number(pid),
    start: start.replace(/ +/g, " "),
    name,
    parentPid: Number(parentPid),
    groupId: Number(groupId),
    sessionId: Number(sessionId) || -1,
    foregroundGroupId: Number(foreground) || -1,
    state: STATES[state] ?? "sleeping",
    cpuMs: cpuMsOf(time),
    memoryBytes: Number(kilobytes) * 1024,
  };
}

function select(selection: string[]): ProcessInfo[] {
  return run("ps", [...selection, ...COLUMNS.flatMap((column) => ["-o", `${column}=`])]).flatMap(
    (line) => parseRow(line) ?? [],
  );
}

function commandsOf(pids: number[], ...flags: string[]): Map<number, string> {
  const lines =
    pids.length > 0 ? run("ps", [...flags, "-ww", "-p", pids.join(), "-o", "pid=", "-o", "command="]) : [];
  return new Map(lines.map((line) => [Number.parseInt(line, 10), line.replace(/^\s*\d+ /, "")]));
}

/** ps prints the environment after the arguments. Those are cut off, so that an argument cannot pose as a variable. */
function environmentsOf(pids: number[]): Map<number, Record<string, string>> {
  const commands = commandsOf(pids);
  const environments = new Map<number, Record<string, string>>();
  for (const [pid, line] of commandsOf(pids, WITH_ENVIRONMENT)) {
    const command = commands.get(pid);
    if (command === undefined || !line.startsWith(`${command} `)) continue;
    const entries = line
      .slice(command.length)
      .split(/ (?=\w+=)/)
      .filter(Boolean);
    environments.set(pid, Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/, 2))));
  }
  return environments;
}

/** The names that lsof gives for each process. */
function openNames(pids: number[], ...filter: string[]): Map<number, string[]> {
  const names = new Map<number, string[]>();
  let current: string[] = [];
  for (const line of pids.length > 0
    ? run("lsof", ["-nPw", "-a", "-p", pids.join(), ...filter, "-Fpn"])
    : []) {
    if (line.startsWith("n")) current.push(line.slice(1));
    if (!line.startsWith("p")) continue;
    current = [];
    names.set(Number(line.slice(1)), current);
  }
  return names;
}

export const ps: Inspector = {
  isExact: false,
  list: () => select(["-A"]),
  read: (pid) => (pid > 0 && select(["-p", String(pid)])[0]) || null,
  commandLines: (pids) => new Map([...commandsOf(pids)].map(([pid, line]) => [pid, line.split(" ")])),
  environment: (pid) => environmentsOf([pid]).get(pid) ?? null,
  marks: (pids) =>
    new Map(
      [...environmentsOf(pids)].map(([pid, env]): [number, Marks] => [
        pid,
        { marker: env[MARKER_VARIABLE] ?? "", lockLimit: "" },
      ]),
    ),
  directory: (pid) => openNames([pid], "-d", "cwd").get(pid)?.[0] ?? null,
  isOwnUsers: (pid) => Number(run("ps", ["-p", String(pid), "-o", "uid="])[0]) === process.getuid?.(),
  openFiles: (pid) => openNames([pid]).get(pid) ?? [],
  listeningPorts: (pids) =>
    new Map(
      [...openNames(pids, "-iTCP", "-sTCP:LISTEN")].map(([pid, names]) => [
        pid,
        unique(names.map((name) => Number(name.split(":").at(-1)))),
      ]),
    ),
};
