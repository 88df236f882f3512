import type Docker from "dockerode";
import { CurfewError } from "@/lib/util/errors";
import type { ExitStatus, Run } from "../contract";
import { UNKNOWN_EXIT } from "../local/run-folders";
import { inspectContainer } from "./containers";
import { containerNameOf } from "./create";
import { handleOf } from "./discovery";
import type { Engine } from "./engine";

/** The container that the run is in, or null if there is none. */
export async function containerOf(engine: Engine, run: Run): Promise<Docker.ContainerInspectInfo | null> {
  const handle = handleOf(run);
  const container = await inspectContainer(engine, handle?.containerId ?? run.origin ?? containerNameOf(run));
  if (handle && !container) engine.requireSameAs(handle.engine);
  return container;
}

export async function requireContainer(engine: Engine, run: Run): Promise<Docker.ContainerInspectInfo> {
  const container = await containerOf(engine, run);
  if (container) return container;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "Its container has been removed.",
    "Check the agent's status.",
  );
}

export function exitOf(container: Docker.ContainerInspectInfo | null): ExitStatus {
  return container ? { code: container.State.ExitCode, signal: null } : UNKNOWN_EXIT;
}
