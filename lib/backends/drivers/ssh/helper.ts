// Runs on the host, for as long as its connection lasts. It serves the local drivers, and has no port or database.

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
import { requireTerminal } from "../capability-checks";
import type { Candidate, Driver, Handle, Observation, Run, StopOptions } from "../contract";
import { createMachine } from "../local/create";
import { ProcessDriver } from "../process/driver";
import { isInstalled } from "../tmux/client";
import { TmuxDriver } from "../tmux/driver";
import { type Call, Channel, type Methods } from "./channel";
import { HostTranscripts, type Query } from "./host-transcripts";

/** The host's own handle, plus what the SSH driver must know without a call to the host. */
export interface HostHandle extends Handle {
  via: "tmux" | "process";
  freezeObstacle: string | null;
  attachCommand: string[] | null;
}

type Via = HostHandle["via"];

type HostDrivers = { tmux: TmuxDriver; process: ProcessDriver };

const MAX_ERROR_CHARACTERS = 2000;

async function execute(
  { abort, report }: Call,
  [program = "", ...args]: string[],
): Promise<{ status: number; stderr: string }> {
  const child = spawn(program, args, { cwd: os.homedir(), stdio: ["ignore", "pipe", "pipe"], signal: abort });
  const closed = once(child, "close");
  closed.catch(() => {});
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_ERROR_CHARACTERS);
  });
  for await (const chunk of child.stdout) await report((chunk as Buffer).toString("base64"));
  return { status: (await closed)[0] ?? 1, stderr };
}

function methodsOf(drivers: HostDrivers, transcripts: HostTranscripts, bin: string): Methods {
  const viaOf = ({ handle }: Run): Via =>
    (handle as HostHandle | null)?.via ?? (isInstalled() ? "tmux" : "process");
  const hostHandleOf = (run: Run, via: Via, handle: Handle): HostHandle => ({
    ...handle,
    via,
    freezeObstacle: drivers[via].freezer.obstacle({ ...run, handle }),
    attachCommand: drivers[via].attachCommand({ ...run, handle }),
  });
  const withHostDefaults = (launch: Launch): Launch => {
    const login = Object.entries(process.env).filter(([name]) => !name.startsWith("SSH_"));
    const env = { ...(Object.fromEntries(login) as Record<string, string>), ...launch.env };
    const directory = launch.directory.replace(/^~(?=\/|$)/, () => os.homedir());
    return { ...launch, directory, env: { ...env, PATH: `${bin}:${env.PATH}` } };
  };
  const discover = async (known: Run[]): Promise<Record<Via, Candidate[]>> => ({
    tmux: await drivers.tmux.discover(known),
    process: await drivers.process.discover(known),
  });
  const driverOf = (run: Run): Driver => drivers[viaOf(run)];

  return {
    execute,
    ping: () => {},
    describe: async () =>
      `${os.hostname()}, Node ${process.versions.node}, ${isInstalled() ? (await drivers.tmux.health()).detail : "no tmux"}`,
    validate: (_, launch: Launch) => drivers.process.validate(withHostDefaults(launch)),
    async spawn(_, run: Run, launch: Launch) {
      await drivers.process.validate(withHostDefaults(launch));
      transcripts.noteLaunch(run.runId, withHostDefaults(launch));
      return hostHandleOf(run, viaOf(run), await driverOf(run).spawn(run, withHostDefaults(launch)));
    },
    discover: async (_, known: Run[]) => Object.values(await discover(known)).flat(),
    async adopt(_, run: Run, candidateId: string) {
      const via = (await discover([])).tmux.some(({ id }) => id === candidateId) ? "tmux" : "process";
      const adoption = await drivers[via].adopt(run, candidateId);
      return { ...adoption, handle: hostHandleOf(run, via, adoption.handle) };
    },
    async observe(_, runs: Run[]) {
      const observations: [string, Observation][] = [];
      for (const [via, some] of groupBy(runs, viaOf))
        observations.push(...(await drivers[via].observe(some)));
      for (const [runId, seen] of observations) transcripts.noteObservation(runId, seen);
      return observations;
    },
    transcripts: (_, queries: Query[]) => transcripts.answer(queries),
    inspect: (_, run: Run) => driverOf(run).inspect(run),
    readScreen: (_, run: Run, lines: number) => driverOf(run).readScreen(run, lines),
    release: (_, run: Run) => driverOf(run).release(run),
    freeze: (_, run: Run) => drivers[viaOf(run)].freezer.freeze(run),
    thaw: (_, run: Run) => drivers[viaOf(run)].freezer.thaw(run),
    // On a host without tmux, a run has no terminal.
    readTerminal: (_, run: Run) => driverOf(run).terminal?.read(run) ?? null,
    discardStaged: (_, run: Run, id: string) => driverOf(run).terminal?.discardStaged(run, id),
    stageText: (_, run: Run, id: string, text: string) =>
      requireTerminal(driverOf(run)).stageText(run, id, text),
    pasteStaged: (_, run: Run, id: string) => requireTerminal(driverOf(run)).pasteStaged(run, id),
    pressKey: (_, run: Run, key: string) => requireTerminal(driverOf(run)).pressKey(run, key),
    eraseTyped: (_, run: Run, count: number) => requireTerminal(driverOf(run)).eraseTyped(run, count),
    stop: ({ abort, report }, run: Run, options: StopOptions) =>
      driverOf(run).stop(run, {
        ...options,
        abort,
        beforeSignal: async (processes) => void (await report(processes)),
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

  const methods = methodsOf(drivers, new HostTranscripts(harnesses), bin);
  const channel = new Channel((line) => process.stdout.write(line), methods);
  input.on("line", (line) => channel.receive(line)).on("close", () => process.exit());
  process.stdout.on("error", () => process.exit());
  const notify = (method: string, ...args: unknown[]): void =>
    void channel.call(method, args).catch(() => {});
  for (const driver of Object.values(drivers)) driver.onDeath((runId) => notify("ended", runId));
  notify("ready");
}
