import { summarise } from "../answers";
import type { ProcessSummary, Run, StopOptions, StopResult } from "../contract";
import { endRestarts, processesOf, stopContainer } from "./containers";
import type { Engine } from "./engine";
import { containerOf, exitOf } from "./run-container";

/** The exit code after SIGKILL. */
const KILLED = 137;

export async function stopRun(
  engine: Engine,
  run: Run,
  { graceMs, purpose, abort, beforeSignal }: StopOptions,
): Promise<StopResult> {
  const container = await containerOf(engine, run);
  const result = { survivors: [], spared: [], containment: "container" as const };
  if (!container?.State.Running) return { ...result, warnings: [], exit: exitOf(container) };
  const processes = (await processesOf(engine, container)).map(summarise);
  const signalled = (signal: string): ProcessSummary[] =>
    processes.map((process) => ({ ...process, signal }));
  await beforeSignal(signalled(graceMs === null ? "SIGKILL" : "SIGTERM"));
  const warnings = await endRestarts(engine, container, purpose);
  const exit = exitOf(await stopContainer(engine, container.Id, graceMs, abort));
  if (graceMs !== null && exit.code === KILLED) await beforeSignal(signalled("SIGKILL"));
  return { ...result, warnings, exit, containers: [{ id: container.Id, name: container.Name.slice(1) }] };
}
