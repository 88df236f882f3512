import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import type Docker from "dockerode";
import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError, isCurfewError } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { shellJoin, shellQuote } from "@/lib/util/shell";
import type { Run } from "../contract";
import { AGENT_LABEL, SPAWNED_LABEL } from "./containers";
import { type Engine, unless } from "./engine";
import type { DockerSettings } from "./settings";

/** A container's command is fixed, and each run needs its own token and arguments. So the command is this file. */
export const LAUNCH_FILE = "/.curfew-launch";
const PULL_MS = 600_000;

export function containerNameOf({ agentId }: Run): string {
  return `curfew-${agentId}`;
}

export function requireLaunchable(engine: Engine, { image, directory }: Launch): void {
  if (!image)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "A container needs an image.",
      "Give one with --image, or set the backend's `image`.",
    );
  if (engine.isLocal && !isDirectory(directory))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `The directory ${directory} does not exist.`,
      "Create it, or give another.",
    );
}

async function pull(engine: Engine, image: string): Promise<void> {
  const outcome = await engine
    .call(async (docker) => {
      const stream = await docker.pull(image);
      return new Promise<{ error?: string }[]>((resolve, reject) =>
        docker.modem.followProgress(stream, (error, steps) => (error ? reject(error) : resolve(steps))),
      );
    }, PULL_MS)
    .catch((error) => {
      if (isCurfewError(error) && error.code !== "UNAVAILABLE") return [{ error: error.message }];
      throw error;
    });
  const failure = outcome.find(({ error }) => error)?.error;
  if (failure)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `The image ${image} could not be pulled. ${failure}`,
      "Check its name, or pull it with `docker pull`.",
    );
}

async function entrypointOf(engine: Engine, image: string): Promise<string[]> {
  const inspect = (): Promise<Docker.ImageInspectInfo> =>
    engine.call((docker) => docker.getImage(image).inspect());
  const found = (await inspect().catch(unless(404))) ?? (await pull(engine, image).then(inspect));
  return [found?.Config?.Entrypoint ?? []].flat();
}

/** On an engine elsewhere the default directory is `~`, which means nothing to Docker. */
export const insideOf = (directory: string): string => directory.replace(/^~(?=\/|$)/, "/work");

export async function createContainer(
  engine: Engine,
  settings: DockerSettings,
  run: Run,
  launch: Launch,
): Promise<void> {
  const { image = "", directory } = launch;
  const { CURFEW_TOKEN: _, ...env } = launch.env;
  const options: Docker.ContainerCreateOptions = {
    name: containerNameOf(run),
    Image: image,
    Entrypoint: ["/bin/sh", LAUNCH_FILE, ...(await entrypointOf(engine, image))],
    Cmd: [],
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    WorkingDir: insideOf(directory),
    User: settings.user,
    Labels: { [AGENT_LABEL]: run.agentId, [SPAWNED_LABEL]: "true" },
    Tty: true,
    OpenStdin: true,
    HostConfig: {
      // Pid 1 ignores a signal that it has no handler for.
      Init: true,
      NetworkMode: settings.network,
      Mounts: engine.isLocal ? [{ Type: "bind", Source: directory, Target: directory }] : [],
      LogConfig: { Type: "json-file", Config: { "max-size": "4m", "max-file": "3" } },
    },
  };
  await engine.call((docker) => docker.createContainer(options), 60_000).catch(unless(409));
}

export async function writeLaunchFile(
  engine: Engine,
  id: string,
  { command, env }: Launch,
  stamp: string,
): Promise<void> {
  const script = `${stamp}\nexport CURFEW_TOKEN=${shellQuote(env.CURFEW_TOKEN ?? "")}\nexec "$@" ${shellJoin(command)}\n`;
  const archive = (await import("tar-stream")).pack();
  archive.entry({ name: path.basename(LAUNCH_FILE), mode: 0o444 }, script);
  archive.finalize();
  const bytes = await buffer(archive);
  await engine.call((docker) => docker.getContainer(id).putArchive(bytes, { path: "/" }));
}

/** The first line of the launch file: which run it is for, and when the container had last started before that. */
export function stampOf({ runId }: Run, { State }: Docker.ContainerInspectInfo): string {
  return `# ${runId} ${State.StartedAt}`;
}

/** After a crash, a run that has already started and ended must not start a second time. */
export async function hasRun(
  engine: Engine,
  run: Run,
  container: Docker.ContainerInspectInfo,
): Promise<boolean> {
  const archive = await engine
    .call(async (docker) => buffer(await docker.getContainer(container.Id).getArchive({ path: LAUNCH_FILE })))
    .catch(unless(404));
  return Boolean(archive?.includes(`# ${run.runId} `) && !archive.includes(stampOf(run, container)));
}

/** Where a folder of the container is on this machine, if it is bound to one. */
export function hostDirectoryOf(
  engine: Engine,
  mounts: { Type: string; Source: string; Destination: string }[],
  directory: string,
): string | null {
  const [mount] = mounts
    .filter(({ Destination }) => `${directory}/`.startsWith(`${Destination}/`))
    .sort((a, b) => b.Destination.length - a.Destination.length);
  if (!engine.isLocal || mount?.Type !== "bind" || !isDirectory(mount.Source)) return null;
  const source = fs.realpathSync(mount.Source);
  const folder = path.join(source, directory.slice(mount.Destination.length));
  // A link that the agent made could lead anywhere on this machine.
  return isDirectory(folder) && fs.realpathSync(folder) === path.resolve(folder)
    ? path.resolve(folder)
    : null;
}
