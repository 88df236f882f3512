// What the service's server says of itself. A service manager knows only that the process exists.

import fs from "node:fs";
import path from "node:path";
import { tryReadJson, writePrivateFile } from "@/lib/util/files";

type Report = { state: "waiting" } | { state: "running"; url: string } | { state: "failed"; cause: string };

const fileIn = (home: string): string => path.join(home, "service.json");

export function writeReport(home: string, report: Report): void {
  try {
    writePrivateFile(fileIn(home), JSON.stringify({ ...report, pid: process.pid }), { durable: false });
  } catch {
    // A full disk must not keep the server from starting.
  }
}

export function readReport(home: string): (Report & { pid: number }) | null {
  return tryReadJson(fileIn(home));
}

export function clearReport(home: string): void {
  fs.rmSync(fileIn(home), { force: true });
}
