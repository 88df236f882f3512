import type Docker from "dockerode";
import type { Container, Containers, ProcessDetail, Purpose } from "../contract";
import { Unreachable } from "../unreachable";
import { type Engine, unless } from "./engine";

/** Its value is the id of the agent that a container is, or that started it. */
export const AGENT_LABEL = "curfew.agent";
export const SPAWNED_LABEL = "curfew.spawned";
const PROJECT_LABEL = "com.docker.compose.project";

const KILL_MS = 15_000;

export function nameOf({ Names }: Docker.ContainerInfo): string {
  return (Names[0] ?? "").slice(1);
}

export function inspectContainer(engine: Engine, id: string): Promise<Docker.ContainerInspectInfo | null> {
  return engine.call((docker) => docker.getContainer(id).inspect()).catch(unless(404));
}

/** The container's processes, with the pids that they have on the engine's machine. */
export async function processesOf(
  engine: Engine,
  { Id, State, Path }: Docker.ContainerInspectInfo,
): Promise<ProcessDetail[]> {
  if (!State.Running) return [];
  const top = await engine
    .call((docker) => docker.getContainer(Id).top({ ps_args: "-e -o pid,ppid,rss,stat,args" }))
    .catch(unless(404, 409, 500));
  // `top` fails where the engine's machine has no `ps`. Then only the main process is listed.
  const rows: string[][] = top?.Processes ?? [[String(State.Pid), "0", "0", "S", Path]];
  return rows
    .filter(([, , , state]) => !state?.startsWith("Z"))
    .map(([pid, parentPid, kilobytes, , commandLine = ""]) => ({
      pid: Number(pid),
      parentPid: Number(parentPid),
      start: State.StartedAt,
      name: commandLine.split(" ")[0]?.split("/").at(-1) ?? "",
      commandLine: commandLine.slice(0, 500),
      state: State.Paused ? "stopped" : "running",
      memoryBytes: Number(kilobytes) * 1024,
      ports: [],
    }));
}

/**
 * Docker removes the anonymous volumes of a container that was started with --rm as it stops, unless another
 * container has them too. So this creates such a container, which never runs.
 */
async function keepVolumes(engine: Engine, id: string): Promise<void> {
  const container = await inspectContainer(engine, id);
  const volumes = container?.Mounts.filter(({ Type }) => Type === "volume") ?? [];
  if (!container?.HostConfig.AutoRemove || volumes.length === 0) return;
  const volumeHolder = {
    name: `${container.Name.slice(1)}-volumes-${id.slice(0, 6)}`,
    Image: container.Image,
    Entrypoint: ["true"],
    HostConfig: {
      NetworkMode: "none",
      Binds: volumes.map(({ Name, Destination }) => `${Name}:${Destination}:nocopy`),
    },
  };
  await engine.call((docker) => docker.createContainer(volumeHolder), KILL_MS).catch(unless(409));
}

/** Returns the container once the engine says that it has stopped, or null if it was removed. */
export async function stopContainer(
  engine: Engine,
  id: string,
  graceMs: number | null,
  abortSignal?: AbortSignal,
): Promise<Docker.ContainerInspectInfo | null> {
  await keepVolumes(engine, id);
  const t = Math.ceil((graceMs ?? 0) / 1000);
  // Both mark it as stopped by hand, so that its restart policy does not bring it back.
  await engine
    .call(
      (docker) => {
        const container = docker.getContainer(id);
        return graceMs === null ? container.kill({ abortSignal }) : container.stop({ t, abortSignal });
      },
      t * 1000 + KILL_MS,
    )
    .catch(unless(304, 404, 409));
  const after = await inspectContainer(engine, id);
  if (!after?.State.Running) return after;
  throw new Unreachable(`Docker says that ${after.Name.slice(1)} still runs.`);
}

/** Changes the restart policy `always`, which would start the container again when the engine restarts. */
export async function endRestarts(
  engine: Engine,
  { Id, HostConfig }: Docker.ContainerInspectInfo,
  purpose: Purpose,
): Promise<string[]> {
  if (HostConfig.RestartPolicy?.Name !== "always") return [];
  const Name = purpose === "end" ? "no" : "unless-stopped";
  await engine.call((docker) => docker.getContainer(Id).update({ RestartPolicy: { Name } }));
  return [`Its restart policy was "always", and is now "${Name}".`];
}

/** The containers beside the agents of this machine. Nothing here removes a container or a volume. */
export class EngineContainers implements Containers {
  constructor(private readonly engine: Engine) {}

  async list(): Promise<Container[]> {
    if (this.engine.isMissing || !this.engine.isLocal) return [];
    const running = await this.engine.call((docker) => docker.listContainers(), 2000);
    return running
      .filter(({ Labels }) => !Labels[SPAWNED_LABEL])
      .map((container) => ({
        id: container.Id,
        name: nameOf(container),
        agentId: container.Labels[AGENT_LABEL] ?? null,
        project: container.Labels[PROJECT_LABEL] ?? null,
        directory: container.Labels[`${PROJECT_LABEL}.working_dir`] ?? null,
      }));
  }

  async stop(id: string, graceMs: number | null, abort: AbortSignal): Promise<void> {
    const stopped = await stopContainer(this.engine, id, graceMs, abort);
    if (stopped) await endRestarts(this.engine, stopped, "suspend");
  }

  async isFleeting(id: string): Promise<boolean> {
    return Boolean((await inspectContainer(this.engine, id))?.HostConfig.AutoRemove);
  }

  async start(id: string): Promise<boolean> {
    if (!(await inspectContainer(this.engine, id))) return false;
    await this.engine.call((docker) => docker.getContainer(id).start(), KILL_MS).catch(unless(304));
    return true;
  }
}
