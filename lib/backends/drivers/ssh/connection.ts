import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { Transform } from "node:stream";
import { sha256 } from "@/lib/util/ids";
import { shellJoin } from "@/lib/util/shell";
import { oneLine } from "@/lib/util/terminal-text";
import { Unreachable } from "../unreachable";
import { Channel } from "./channel";
import { byAnyRoute } from "./routes";
import type { SshSettings } from "./settings";

const CONNECT_MS = 20_000;
const PING_MS = 2000;
const DRAIN_MS = 1000;

/** A connection that is silent for this many pings counts as lost. */
const MAX_SILENT_PINGS = 4;
const MAX_LINE_BYTES = 64 * 2 ** 20;

/** They win over the user's config: nobody is there to be asked, and the helper needs a plain pipe. */
const OPTIONS = [
  "BatchMode=yes",
  "StrictHostKeyChecking=yes",
  "ConnectTimeout=10",
  "ForwardAgent=no",
  "ClearAllForwardings=yes",
  "RemoteCommand=none",
];

/** Installs this version of the helper if the host lacks it, and hands the connection over. One line, for any login shell. */
const BOOTSTRAP = `
  const [version, name, chosen] = process.argv.slice(1);
  const { join, dirname } = path;
  const home = chosen || join(process.env.XDG_DATA_HOME || join(os.homedir(), ".local", "share"), "curfew-host", name);
  const root = join(home, "helper-" + version);
  const input = readline.createInterface({ input: process.stdin });
  const start = () => import(join(root, "dist", "helper.js")).then((helper) => helper.serve(input, home, root));
  if (parseInt(process.versions.node) < 20) { console.error("Node 20 or later is needed, and this is " + process.version); process.exit(1); }
  console.log();
  if (fs.existsSync(root)) start();
  else {
    console.log(JSON.stringify({ id: 0, method: "install", args: [] }));
    input.once("line", (line) => {
      const staging = root + "." + process.pid;
      for (const [file, text] of Object.entries(JSON.parse(line).result)) {
        fs.mkdirSync(dirname(join(staging, file)), { recursive: true, mode: 0o700 });
        fs.writeFileSync(join(staging, file), text, { flush: true });
      }
      try { fs.renameSync(staging, root); } catch { fs.rmSync(staging, { recursive: true }); }
      start();
    });
  }
`.replace(/\s+/g, " ");

function helperFiles(packageRoot: string): Record<string, string> {
  const read = (file: string): string => fs.readFileSync(path.join(packageRoot, file), "utf8");
  const same = [
    "package.json",
    "bin/package.json",
    "bin/curfew.js",
    "lib/backends/drivers/local/wrapper.sh",
    "lib/backends/drivers/local/recorder.sh",
  ];
  return {
    ...Object.fromEntries(same.map((file) => [file, read(file)])),
    "dist/helper.js": read("dist/host/helper.js"),
    "dist/cli.cjs": read("dist/host/cli.cjs"),
  };
}

/** An agent may have tampered with the helper, so it must not be able to fill the server's memory. */
function limitLines(): Transform {
  let length = 0;
  return new Transform({
    transform(chunk: Buffer, _, done) {
      length = chunk.includes("\n") ? 0 : length + chunk.length;
      done(length > MAX_LINE_BYTES ? new Error("its answer was too long") : null, chunk);
    },
  });
}

export interface Connection {
  channel: Channel;
  close(): void;
}

interface ConnectionOptions {
  name: string;
  settings: SshSettings;
  packageRoot: string;
  homeRoot: string;
  onEnded(runId: string): void;
  onClose(): void;
}

export async function connect(options: ConnectionOptions): Promise<Connection> {
  const configFile = path.join(options.homeRoot, "hosts", `${options.name}.ssh_config`);
  try {
    return await byAnyRoute(options.settings, configFile, (route) => open(options, route));
  } catch (error) {
    options.onClose();
    throw error;
  }
}

/** One run of the system's `ssh`, with the helper at its other end. */
function open(
  { name, settings, packageRoot, onEnded, onClose }: ConnectionOptions,
  route: string[],
): Promise<Connection> {
  const version = sha256(JSON.stringify(helperFiles(packageRoot))).slice(0, 16);
  const command = shellJoin([
    "exec",
    settings.node,
    "-e",
    BOOTSTRAP,
    "--",
    version,
    name,
    settings.home ?? "",
  ]);
  const flags = OPTIONS.flatMap((option) => ["-o", option]);
  const child = spawn("ssh", [...route, "-T", ...flags, "--", settings.host, command], {
    cwd: "/",
  });
  let [stderr, silentPings, isReady] = ["", 0, false];

  return new Promise((resolve, reject) => {
    const channel = new Channel((line) => child.stdin.write(line), {
      install: () => helperFiles(packageRoot),
      ended: (_, runId: string) => onEnded(runId),
      ready() {
        isReady = true;
        resolve({ channel, close: () => disconnect("Curfew closed the connection") });
      },
    });
    const pinger = setInterval(() => {
      if (++silentPings > (isReady ? MAX_SILENT_PINGS : CONNECT_MS / PING_MS))
        disconnect("it stopped answering");
      else if (isReady) channel.call("ping", []).catch(() => {});
    }, PING_MS).unref();

    function disconnect(cause: string): void {
      const failure = new Unreachable(
        `The host ${settings.host} cannot be reached: ${cause.replace(/\.$/, "")}.`,
        `Check that \`ssh ${settings.host} ${settings.node} --version\` works without a prompt.`,
      );
      clearInterval(pinger);
      child.kill("SIGKILL");
      channel.close(failure);
      reject(failure);
      if (isReady) onClose();
    }

    child.stdin.on("error", () => {});
    child.stdout.on("data", () => {
      silentPings = 0;
    });
    child.stderr.on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-1000);
    });
    // A jump host's ssh that hangs keeps the pipes open.
    child.on("exit", () =>
      setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], DRAIN_MS).unref(),
    );
    child.on("error", () => disconnect("ssh is not installed"));
    child.on("close", () =>
      disconnect(oneLine(stderr.trim().split("\n").slice(-2).join(" ")) || "the connection was cut"),
    );
    readline
      .createInterface({ input: child.stdout.pipe(limitLines()) })
      .on("line", (line) => channel.receive(line))
      .on("error", (error) => disconnect(error.message));
  });
}
