import path from "node:path";
import type Docker from "dockerode";
import { type Disk, localDisk } from "@/lib/backends/git/disk";
import { confinedMachine } from "@/lib/backends/git/machines/local-machine";
import { RemoteDisk } from "@/lib/backends/git/remote-disk";
import type { Loss, Run } from "../contract";
import { insideOf, LAUNCH_FILE } from "./create";
import { type DockerHandle, handleFor, handleOf } from "./discovery";
import type { Engine } from "./engine";
import { execIn } from "./io";

const DIFF_MS = 60_000;

/** What a container may have changed and still hold nothing of value. */
const SCRATCH = /^\/(run|dev|sbin\/docker-init|usr\/sbin\/docker-init)(\/|$)/;

interface Place {
  directory: string;
  homeRoot: string;
  find: () => Promise<Docker.ContainerInspectInfo | null>;
}

/** A directory that is mounted from this machine is read here, and any other through exec. */
export function diskOf(engine: Engine, run: Run, { directory, homeRoot, find }: Place): Disk {
  const exec = execIn(engine, async () => (await find())?.Id ?? null);
  const remote = new RemoteDisk({
    id: run.agentId,
    directory: insideOf(directory),
    exec,
    rescues: path.join(homeRoot, "rescues"),
  });
  const machine = confinedMachine(homeRoot);
  const readFile: Disk["readFile"] = (file, maxBytes) => remote.readFile(file, maxBytes);
  const hostDirectory =
    !run.origin && !run.adopted && engine.isLocal ? directory : handleOf(run)?.hostDirectory;
  if (hostDirectory) return { ...localDisk(hostDirectory, machine), readFile };
  if (run.handle) return remote;
  // An adopted one that is stopped has no handle to say where its directory is.
  const found = async (): Promise<Disk> => {
    const container = await find().catch(() => null);
    return container && handleFor(engine, container).hostDirectory ? localDisk(directory, machine) : remote;
  };
  return {
    id: remote.id,
    readFile,
    checkWork: async (abort) => (await found()).checkWork(abort),
    diff: async () => (await found()).diff(),
    rescue: async (...args) => (await found()).rescue(...args),
  };
}

export function lossAtStop(handle: DockerHandle | null): Loss | null {
  if (!handle || (handle.hostDirectory && !handle.isAutoRemoved)) return null;
  // Once it has stopped, nothing can be run in it.
  if (!handle.isAutoRemoved) return { description: null, takesWork: false, copy: "first" };
  const gone = "It was started with --rm, so Docker removes the container as it stops.";
  return handle.hostDirectory
    ? {
        description: `${gone} Its directory is on this machine, and stays.`,
        takesWork: false,
        copy: "after",
      }
    : {
        description: `${gone} Only what git does not ignore is copied out.`,
        takesWork: true,
        copy: "first",
      };
}

export async function holdsFiles(
  engine: Engine,
  { Id, Mounts }: Docker.ContainerInspectInfo,
): Promise<boolean> {
  const changes: { Path: string }[] | null = await engine.call(
    (docker) => docker.getContainer(Id).changes(),
    DIFF_MS,
  );
  const isOwn = ({ Path }: { Path: string }): boolean =>
    Path === LAUNCH_FILE ||
    SCRATCH.test(Path) ||
    [...Mounts.map(({ Destination }) => Destination), "/usr/sbin", "/sbin"].some((folder) =>
      `${folder}/`.startsWith(`${Path}/`),
    );
  return !(changes ?? []).every(isOwn) || Mounts.some(({ Type }) => Type !== "bind");
}
