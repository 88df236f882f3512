import { spawnSync } from "node:child_process";
import { unique } from "@/lib/util/collections";
import { readIfPresent } from "@/lib/util/files";
import { oncePerTick } from "@/lib/util/once-per-tick";
import type { Socket } from "./types";

const TCP_LISTEN = "0A";

/** By inode: the process that holds each socket. */
export type Holders = [inode: string, pid: number][];

interface TcpRow {
  local: string;
  remote: string;
  isListening: boolean;
}

function rowsOf(table: string): string[][] {
  return (readIfPresent(`/proc/net/${table}`) ?? "").split("\n").map((line) => line.trim().split(/\s+/));
}

// The kernel takes milliseconds over each of these tables, so the agents of a batch share one reading.
const tcpRows = oncePerTick(readTcpRows);
const unixPaths = oncePerTick(readUnixPaths);
const unixPeers = oncePerTick(readUnixPeers);

/** By inode. An accepted connection has its listener's path. */
function readUnixPaths(): Map<string, string> {
  return new Map(rowsOf("unix").map(([, , , , , , inode = "", ...path]) => [inode, path.join(" ")]));
}

/** The TCP tables are by far the slowest to read, and most programs hold only Unix sockets. */
function tcpRowsFor(holders: Holders): Map<string, TcpRow> {
  return holders.every(([inode]) => unixPaths().has(inode)) ? new Map() : tcpRows();
}

/** By inode. */
function readTcpRows(): Map<string, TcpRow> {
  return new Map(
    [...rowsOf("tcp"), ...rowsOf("tcp6")].map(([, local = "", remote = "", state, , , , , , inode = ""]) => [
      inode,
      { local: local.slice(-4), remote: remote.slice(-4), isListening: state === TCP_LISTEN },
    ]),
  );
}

export function portsListenedOn(holders: Holders, pids: number[]): Map<number, number[]> {
  const rows = tcpRowsFor(holders);
  const portsOf = (wanted: number): number[] =>
    holders.flatMap(([inode, pid]) => {
      const row = pid === wanted ? rows.get(inode) : undefined;
      return row?.isListening ? Number.parseInt(row.local, 16) : [];
    });
  return new Map(pids.map((pid) => [pid, unique(portsOf(pid))]));
}

/** `/proc` does not say what a Unix socket is connected to. Without `ss`, every client counts as an outside one. */
function readUnixPeers(): Map<string, string> {
  const env = { PATH: "/usr/bin:/bin:/usr/sbin:/sbin" } as unknown as NodeJS.ProcessEnv;
  const { stdout } = spawnSync("ss", ["-xnH"], { env, encoding: "utf8", maxBuffer: 2 ** 28, timeout: 5000 });
  const pairs = [...(stdout ?? "").matchAll(/ (\d+) +\S+ +(\d+) *$/gm)];
  return new Map(pairs.map(([, inode = "", peer = ""]) => [inode, peer]));
}

export function socketsHeld(holders: Holders): Socket[] {
  if (holders.length === 0) return [];
  const tcp = tcpRowsFor(holders);
  const listened = new Set(
    holders.map(([inode]) => tcp.get(inode)).map((row) => row?.isListening && row.local),
  );
  const paths = unixPaths();
  const peers = holders.filter(([inode]) => paths.get(inode)).length > 1 ? unixPeers() : null;
  return holders.map(([inode, pid]): Socket => {
    const row = tcp.get(inode);
    if (!row)
      return {
        pid,
        isTcp: false,
        id: inode,
        peer: peers?.get(inode) ?? null,
        address: paths.get(inode) || null,
      };
    const { local, remote } = row;
    const address = listened.has(local) ? local : null;
    return { pid, isTcp: true, id: `${local}>${remote}`, peer: `${remote}>${local}`, address };
  });
}
