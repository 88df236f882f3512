import type Docker from "dockerode";
import type { Candidate, Handle, Run } from "../contract";
import { inspectContainer, nameOf, SPAWNED_LABEL } from "./containers";
import { hostDirectoryOf } from "./create";
import type { Engine } from "./engine";

export interface DockerHandle extends Handle {
  version: 1;
  containerId: string;
  /** The address of the engine that it is on. */
  engine?: string;
  /** Where its directory is on this machine, if it is bound to one. */
  hostDirectory: string | null;
  /** It was started with --rm. */
  isAutoRemoved: boolean;
}

/** Labels of containers that an orchestrator would replace if they stopped. */
const ORCHESTRATED = ["io.kubernetes.pod.uid", "com.docker.swarm.task.id"];

export const handleOf = (run: Run): DockerHandle | null => run.handle as DockerHandle | null;

export function handleFor(engine: Engine, container: Docker.ContainerInspectInfo): DockerHandle {
  const { Id, Mounts, Config, HostConfig } = container;
  return {
    version: 1,
    containerId: Id,
    engine: engine.address,
    hostDirectory: hostDirectoryOf(engine, Mounts, Config.WorkingDir || "/"),
    isAutoRemoved: Boolean(HostConfig.AutoRemove),
  };
}

/** Lists the containers that could be adopted. What a container was made with never changes, so each is inspected once. */
export class ContainerFinder {
  private details = new Map<string, Promise<Docker.ContainerInspectInfo | null>>();

  constructor(private readonly engine: Engine) {}

  async find(): Promise<Candidate[]> {
    const { engine } = this;
    if (engine.isMissing) return [];
    const offered = (await engine.call((docker) => docker.listContainers())).filter(
      ({ Labels }) => ![SPAWNED_LABEL, ...ORCHESTRATED].some((label) => Labels[label]),
    );
    const earlier = this.details;
    this.details = new Map(offered.map(({ Id }) => [Id, earlier.get(Id) ?? inspectContainer(engine, Id)]));
    const inspected = await Promise.all(this.details.values()).catch((error) => {
      this.details.clear();
      throw error;
    });
    return offered.flatMap((listed, index): Candidate[] => {
      const container = inspected[index];
      if (!container) return [];
      const { Id, Labels, Image } = listed;
      const isAgent = Labels["curfew.adopt"] === "true";
      return [
        {
          id: `ctr_${Id.slice(0, 12)}`,
          origin: Id,
          name: Labels["curfew.name"] || nameOf(listed),
          issue: Labels["curfew.issue"] || undefined,
          place: `container ${nameOf(listed)} (${Image})`,
          directory: handleFor(engine, container).hostDirectory ?? (container.Config.WorkingDir || "/"),
          command: container.Config.Cmd?.length ? container.Config.Cmd : [container.Path, ...container.Args],
          isAgent,
          isBackground: !isAgent,
        },
      ];
    });
  }
}
