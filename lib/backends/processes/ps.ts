import { spawnSync } from "node:child_process";
import { unique } from "@/lib/util/collections";
import { errnoOf } from "@/lib/util/errors";
import { type Marks, marksFrom } from "./marks";
import { lastInputAt } from "./terminal-input";
import type { Inspector, ProcessInfo, Socket, TerminalUse } from "./types";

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

/** Parseable dates, and UTF-8 text: in the C locale, ps and lsof escape whatever is not ASCII. */
const ENVIRONMENT = {
  PATH: "/bin:/usr/bin:/usr/sbin",
  LANG: "C",
  LC_CTYPE: isLinux ? "C.UTF-8" : "en_US.UTF-8",
  TZ: "UTC",
} as unknown as NodeJS.ProcessEnv;

function run(program: "ps" | "lsof", args: string[]): string[] {
  const { error, stdout, stderr, signal } = spawnSync(program, args, {
    env: ENVIRONMENT,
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

const ESCAPED: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };

/** lsof escapes the bytes of a name that it considers unprintable. */
function unescaped(name: string): string {
  return name.replace(/(?:\\x[0-9a-f]{2})+|\\([ntr\\])/g, (bytes, letter: string | undefined) =>
    letter ? (ESCAPED[letter] ?? "") : Buffer.from(bytes.replaceAll("\\x", ""), "hex").toString("utf8"),
  );
}

/** The names that lsof gives for each process. */
function openNames(pids: number[], ...filter: string[]): Map<number, string[]> {
  const names = new Map<number, string[]>();
  let current: string[] = [];
  for (const line of pids.length > 0
    ? run("lsof", ["-nPw", "-a", "-p", pids.join(), ...filter, "-Fpn"])
    : []) {
    if (line.startsWith("n")) current.push(unescaped(line.slice(1)));
    if (!line.startsWith("p")) continue;
    current = [];
    names.set(Number(line.slice(1)), current);
  }
  return names;
}

/** From lsof's fields. macOS knows a Unix socket by its address in the kernel, and Linux by its inode. */
function parseUnixSockets(lines: string[]): Socket[] {
  const sockets: Socket[] = [];
  let [pid, id] = [0, ""];
  for (const line of lines) {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    if (line.startsWith("d") || line.startsWith("i")) id = line.slice(1);
    if (!line.startsWith("n")) continue;
    const peer = line.match(/->(?:INO=)?(\w+)/)?.[1] ?? null;
    const address = line.match(/^n([/@].*?)(?: type=.*)?$/)?.[1] ?? null;
    sockets.push({ pid, isTcp: false, id, peer, address });
  }
  return sockets;
}

function sockets(pids: number[]): Socket[] {
  const unix = run("lsof", ["-nPw", "-a", "-U", ...(isLinux ? ["-E"] : []), "-p", pids.join(), "-Fpdin"]);
  const tcp = [...openNames(pids, "-iTCP")].flatMap(([pid, names]) =>
    names.map((name) => [pid, ...name.split("->").map((end) => end.split(":").at(-1))] as const),
  );
  const listened = new Set(tcp.map(([, local, remote]) => !remote && local));
  return [
    ...parseUnixSockets(unix),
    ...tcp.map(([pid, local = "", remote]) => ({
      pid,
      isTcp: true,
      id: `${local}>${remote}`,
      peer: `${remote}>${local}`,
      address: listened.has(local) ? local : null,
    })),
  ];
}

function terminalUse(pid: number): TerminalUse {
  const [terminal] = run("ps", ["-p", String(pid), "-o", "tty="]);
  return { reads: null, writes: null, inputAt: lastInputAt(`/dev/${terminal?.trim()}`) };
}

export const ps: Inspector = {
  isExact: false,
  list: () => select(["-A"]),
  read: (pid) => (pid > 0 && select(["-p", String(pid)])[0]) || null,
  commandLines: (pids) => new Map([...commandsOf(pids)].map(([pid, line]) => [pid, line.split(" ")])),
  environment: (pid) => environmentsOf([pid]).get(pid) ?? null,
  marks: (pids) =>
    new Map([...environmentsOf(pids)].map(([pid, env]): [number, Marks] => [pid, marksFrom(env)])),
  sockets,
  terminalUse,
  startedAt: ({ start }) => Date.parse(start),
  directory: (pid) => openNames([pid], "-d", "cwd").get(pid)?.[0] ?? null,
  belongsToCurrentUser: (pid) =>
    Number(run("ps", ["-p", String(pid), "-o", "uid="])[0]) === process.getuid?.(),
  openFiles: (pid) => openNames([pid]).get(pid) ?? [],
  listeningPorts: (pids) =>
    new Map(
      [...openNames(pids, "-iTCP", "-sTCP:LISTEN")].map(([pid, names]) => [
        pid,
        unique(names.map((name) => Number(name.split(":").at(-1)))),
      ]),
    ),
};
