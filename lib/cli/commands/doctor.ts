import fs from "node:fs";
import type { Command } from "commander";
import { resolveHome } from "@/lib/config/home";
import type { BackendPage } from "@/lib/model/shapes/backends";
import { explain } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { formatBytes, plural } from "@/lib/util/format";
import { Client } from "../client";
import { type CommonFlags, withCommonFlags } from "../flags";
import { answer, printTable } from "../output";

interface Finding {
  status: "ok" | "absent" | "warning" | "failed";
  detail: string;
}

type Check = Finding & { name: string };

const LOW_DISK_BYTES = 200 * 2 ** 20;
const MARKS = { ok: "✓", absent: "–", warning: "!", failed: "✗" };

async function check(name: string, look: () => Promise<Finding>): Promise<Check> {
  return {
    name,
    ...(await look().catch((error): Finding => ({ status: "failed", detail: explain(error) }))),
  };
}

async function checkGit(): Promise<Finding> {
  const version = (await exec("git", ["--version"], { timeoutMs: 5000 })).stdout.trim();
  const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
  if (major > 2 || minor >= 31) return { status: "ok", detail: version };
  return {
    status: "failed",
    detail: `${version} is too old to be run safely in an agent's repository. Install 2.31 or later.`,
  };
}

async function checkHome(): Promise<Finding> {
  const { root } = resolveHome();
  if (!fs.existsSync(root))
    return { status: "warning", detail: `${root} does not exist yet. \`curfew serve\` makes it.` };
  if (fs.statSync(root).mode & 0o077)
    return { status: "warning", detail: `${root} is open to other users. Run chmod 700 on it.` };
  const { bavail, bsize } = fs.statfsSync(root);
  return {
    status: bavail * bsize < LOW_DISK_BYTES ? "warning" : "ok",
    detail: `${root}, with ${formatBytes(bavail * bsize)} free`,
  };
}

async function checkConfig(): Promise<Finding> {
  const home = resolveHome();
  (await import("@/lib/config/config")).loadConfig(home);
  return {
    status: "ok",
    detail: fs.existsSync(home.config) ? home.config : "No config.yaml, so the defaults apply.",
  };
}

async function checkKey(): Promise<Finding> {
  const { checkpointKey } = resolveHome();
  const key = (await import("@/lib/store/log/checkpoints")).readCheckpointKey(checkpointKey);
  return { status: "ok", detail: key ? checkpointKey : "There is none yet. `curfew serve` makes it." };
}

async function checkDatabase(): Promise<Finding> {
  const detail = await (await import("@/lib/server/check-storage")).checkStorage(resolveHome());
  if (detail) return { status: "ok", detail };
  return { status: "warning", detail: "A server has it open, and is starting or has hung." };
}

async function checkLog(): Promise<Finding> {
  const { ok, events, firstBadSeq } = (await new Client().call("POST /log/verify")).integrity;
  if (ok) return { status: "ok", detail: `The chain of ${plural(events, "event")} is whole.` };
  return { status: "failed", detail: `Event ${firstBadSeq} was changed, moved or removed.` };
}

async function checkServer(): Promise<Check[]> {
  let { backends, tools }: Omit<BackendPage, "next"> = { backends: [], tools: [] };
  const server = await check("server", async () => {
    const client = new Client();
    ({ backends, tools } = await client.call("GET /backends"));
    return { status: "ok", detail: client.url };
  });
  if (server.status === "failed") return [server, await check("database", checkDatabase)];
  const severity = { ok: "ok", missing: "warning", failing: "failed" } as const;
  const perBackend = backends.map(({ name, status, detail, recommended }) => ({
    name: `backend ${name}`,
    status: status === "missing" && !recommended ? ("absent" as const) : severity[status],
    detail,
  }));
  const perTool = tools.map(({ title, status, detail }) => ({
    name: title,
    status: severity[status],
    detail,
  }));
  return [server, ...perBackend, ...perTool, await check("log", checkLog)];
}

async function doctor(flags: CommonFlags): Promise<void> {
  const local = await Promise.all([
    check("git", checkGit),
    check("home", checkHome),
    check("config", checkConfig),
    check("key", checkKey),
  ]);
  const checks = [...local, ...(await checkServer())];
  const ok = checks.every(({ status }) => status !== "failed");
  process.exitCode = ok ? 0 : 1;
  await answer(flags, { ok, checks }, () =>
    printTable(checks.map(({ status, name, detail }) => [MARKS[status], name, detail])),
  );
}

export function addDoctorCommand(program: Command): void {
  withCommonFlags(program.command("doctor"))
    .description("check this machine, the server and its backends")
    .action(doctor);
}
