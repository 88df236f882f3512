import type { AgentRow } from "@/db/schema";
import type { Container, Containers, Purpose } from "@/lib/backends/drivers/contract";
import { isLive } from "@/lib/model/phases";
import type { ContainerClaim } from "@/lib/model/shapes/impact";
import type { Runtime } from "@/lib/runtime/runtime";
import { batched } from "@/lib/util/batched";
import { isInside } from "@/lib/util/folders";
import { listSome } from "@/lib/util/format";
import { driverOf } from "./driver";
import { presentAgents } from "./present";

const PROJECT_PREFIX = "curfew-";

/** The Compose project that a spawned agent is given, so that what it brings up is known to be its own. */
export function composeProjectOf(agentId: string): string {
  return PROJECT_PREFIX + agentId;
}

/** A child inherits its parent's project name, and needs its own. A name that a person chose is kept. */
export function isCurfewsProject(project: string | undefined): boolean {
  return !project || project.startsWith(`${PROJECT_PREFIX}ag_`);
}

export function enginesOf({ backends }: Runtime): Containers[] {
  return [...backends.values()].flatMap(({ containers }) => containers ?? []);
}

const listOnce = batched(async (engine: Containers, callers: null[]) => {
  const containers = await engine.list();
  return callers.map(() => containers);
});

function isWithin(folder: string, directory: string | null): boolean {
  return directory !== null && isInside(directory, folder);
}

function whySpared(container: Container, agent: AgentRow, others: AgentRow[]): string | null {
  const itself = others.find(({ origin }) => origin === container.id);
  if (itself) return `it is the agent ${itself.name}`;
  const { directory, project, agentId } = container;
  const sharers = others.filter(
    (other) =>
      other.id === agentId ||
      project === composeProjectOf(other.id) ||
      (directory !== null && (other.directory === agent.directory || isWithin(directory, other.directory))),
  );
  return sharers.length > 0 ? `${listSome(sharers.map(({ name }) => name))} shares it` : null;
}

/**
 * The running containers related to a local agent. `leaving` gives the agents that are being stopped too, and so do not
 * count as sharing them. Throws `Unreachable` if an installed engine does not answer.
 */
export async function claimsOf(
  runtime: Runtime,
  agent: AgentRow,
  purpose: Purpose,
  leaving: () => Promise<Set<string>>,
): Promise<(ContainerClaim & { engine: Containers })[]> {
  if (!driverOf(runtime, agent).isLocal) return [];
  const isProven = ({ agentId, project }: Container): boolean =>
    agentId === agent.id || project === composeProjectOf(agent.id);
  const listings = await Promise.all(
    enginesOf(runtime).map(async (engine) =>
      (await listOnce(engine, null)).map((container) => ({ container, engine })),
    ),
  );
  const related = listings
    .flat()
    .filter(({ container }) => isProven(container) || isWithin(agent.directory, container.directory));
  if (related.length === 0) return [];

  const going = await leaving();
  const others = (await presentAgents(runtime)).filter(
    (other) => other.id !== agent.id && isLive(other) && !going.has(other.id),
  );
  return Promise.all(
    related.map(async ({ container, engine }): Promise<ContainerClaim & { engine: Containers }> => {
      const { id, name, project } = container;
      const reason =
        whySpared(container, agent, others) ??
        (purpose === "suspend" && (await engine.isFleeting(id))
          ? "it was started with --rm, and could not be brought back"
          : null);
      return {
        id,
        name,
        project,
        engine,
        reason,
        standing: reason ? "spared" : isProven(container) ? "proven" : "offered",
      };
    }),
  );
}
