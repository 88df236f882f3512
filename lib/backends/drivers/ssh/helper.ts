// Runs on the host, for as long as its connection lasts. It has the local drivers, and no port or database.
import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import path from "node:path";
import type { Interface } from "node:readline";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import type { Launch } from "@/lib/backends/processes/launch";
import { groupBy } from "@/lib/util/collections";
import { writePrivateFile } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import type { Candidate, Driver, Handle, Observation, Run, StopOptions } from "../contract";
import { createMachine } from "../local/create";
import { ProcessDriver } from "../process/driver";
import { isInstalled } from "../tmux/client";
import { TmuxDriver } from "../tmux/driver";
import { type Call, Channel, type Methods } from "./channel";

/** The host's own handle, with the answers that Curfew needs without asking. */
export interface HostHandle extends Handle {
  via: "tmux" | "process";
  freezeObstacle: string | null;
  attachCommand: string[] | null;
}

type Via = HostHandle["via"];

/** These take the run first, and pass straight through. */
const PASSED = [
  "inspect",
  "readScreen",
  "readTerminal",
  "stageText",
  "pasteStaged",
  "pressKey",
  "discardStaged",
  "eraseTyped",
  "freeze",
  "thaw",
  "release",
] as const;

const MAX_ERROR_CHARACTERS = 2000;

async function execute(
  { abort, tell }: Call,
  [program = "", ...args]: string[],
): Promise<{ status: number; stderr: string }> {
  const child = spawn(program, args, { cwd: os.homedir(), stdio: ["ignore", "pipe", "pipe"], signal: abort });
  const closed = once(child, "close");
  closed.catch(() => {});
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_ERROR_CHARACTERS);
  });
  for await (const chunk of child.stdout) await tell((chunk as Buffer).toString("base64"));
  return { status: (await closed)[0] ?? 1, stderr };
}

function methodsOf(drivers: Record<Via, Driver>, bin: string): Methods {
  const viaOf = ({ handle }: Run): Via =>
    (handle as HostHandle | null)?.via ?? (isInstalled() ? "tmux" : "process");
  const noted = (run: Run, via: Via, handle: Handle): HostHandle => ({
    ...handle,
    via,
    freezeObstacle: drivers[via].freezeObstacle({ ...run, handle }),
    attachCommand: drivers[via].attachCommand({ ...run, handle }),
  });
  const onHost = (launch: Launch): Launch => {
    const login = Object.entries(process.env).filter(([name]) => !name.startsWith("SSH_"));
    const env = { ...(Object.fromEntries(login) as Record<string, string>), ...launch.env };
    const directory = launch.directory.replace(/^~(?=\/|$)/, () => os.homedir());
    return { ...launch, directory, env: { ...env, PATH: `${bin}:${env.PATH}` } };
  };
  const discover = async (known: Run[]): Promise<Record<Via, Candidate[]>> => ({
    tmux: await drivers.tmux.discover(known),
    process: await drivers.process.discover(known),
  });
  const passed = PASSED.map((name) => [
    name,
    (_: Call, run: Run, ...args: unknown[]) =>
      Reflect.apply(drivers[viaOf(run)][name], drivers[viaOf(run)], [run, ...args]),
  ]);

  return {
    ...Object.fromEntries(passed),
    execute,
    ping: () => {},
    describe: async () =>
      `${os.hostname()}, Node ${process.versions.node}, ${isInstalled() ? (await drivers.tmux.health()).detail : "no tmux"}`,
    validate: (_, launch: Launch) => drivers.process.validate(onHost(launch)),
    async spawn(_, run: Run, launch: Launch) {
      await drivers.process.validate(onHost(launch));
      return noted(run, viaOf(run), await drivers[viaOf(run)].spawn(run, onHost(launch)));
    },
    discover: async (_, known: Run[]) => Object.values(await discover(known)).flat(),
    async adopt(_, run: Run, candidateId: string) {
      const via = (await discover([])).tmux.some(({ id }) => id === candidateId) ? "tmux" : "process";
      const adoption = await drivers[via].adopt(run, candidateId);
      return { ...adoption, handle: noted(run, via, adoption.handle) };
    },
    async observe(_, runs: Run[]) {
      const observations: [string, Observation][] = [];
      for (const [via, some] of groupBy(runs, viaOf))
        observations.push(...(await drivers[via].observe(some)));
      return observations;
    },
    stop: ({ abort, tell }, run: Run, request: StopOptions) =>
      drivers[viaOf(run)].stop(run, {
        ...request,
        abort,
        beforeSignal: async (processes) => void (await tell(processes)),
      }),
  };
}

export function serve(input: Interface, homeRoot: string, packageRoot: string): void {
  const harnesses = new Harnesses();
  const machine = createMachine({
    homeRoot,
    packageRoot,
    ...harnesses.knownClis(),
    // Only panes are offered: someone else may be logged in as this user.
    discoverWithin: [homeRoot],
  });
  const drivers = { tmux: new TmuxDriver(machine), process: new ProcessDriver(machine) };
  const bin = path.join(homeRoot, "bin");
  const command = shellJoin([process.execPath, path.join(packageRoot, "bin", "curfew.js")]);
  writePrivateFile(path.join(bin, "curfew"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o700 });

  const channel = new Channel((line) => process.stdout.write(line), methodsOf(drivers, bin));
  input.on("line", (line) => channel.receive(line)).on("close", () => process.exit());
  process.stdout.on("error", () => process.exit());
  const tell = (method: string, ...args: unknown[]): void => void channel.call(method, args).catch(() => {});
  for (const driver of Object.values(drivers)) driver.onDeath((runId) => tell("ended", runId));
  tell("ready");
}
