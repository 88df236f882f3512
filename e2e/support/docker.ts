import Docker from "dockerode";
import type { Testbed } from "./testbeds";

/** The test's own way to the engine, apart from Curfew's. */
export function dockerOf({ env }: Testbed) {
  const client = new Docker({ socketPath: env.DOCKER_HOST.slice("unix://".length) });
  return {
    client,
    async run(name: string, { HostConfig, ...options }: Docker.ContainerCreateOptions = {}) {
      const defaults = { name, Image: env.TESTBED_IMAGE, Cmd: ["sleep", "180"] };
      const container = await client.createContainer({
        ...defaults,
        ...options,
        HostConfig: { Init: true, NetworkMode: "none", ...HostConfig },
      });
      await container.start();
      return container;
    },
    running: async () => (await client.listContainers()).map(({ Names }) => Names[0].slice(1)).sort(),
    all: async () =>
      (await client.listContainers({ all: true })).map(({ Names }) => Names[0].slice(1)).sort(),
    async clear() {
      for (const { Id } of await client.listContainers({ all: true }))
        await client.getContainer(Id).remove({ force: true });
    },
  };
}

export const composeLabels = (project: string, directory: string) => ({
  "com.docker.compose.project": project,
  "com.docker.compose.project.working_dir": directory,
});
