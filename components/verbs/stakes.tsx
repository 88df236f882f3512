import type { ReactNode } from "react";
import type { AgentImpact, ContainerClaim } from "@/lib/model/shapes/impact";
import { CONTAINERS_UNCHECKED } from "@/lib/model/wording";
import { groupBy, keyBy } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import { Choice } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Name } from "../ui/text";

const namesOf = (some: { name: string }[]): string => listSome(some.map(({ name }) => name));

export function containersOf(
  affected: AgentImpact[],
  standing: ContainerClaim["standing"],
): ContainerClaim[] {
  const claims = affected.flatMap(({ containers }) => containers);
  // A container may be proven for one agent of the batch, and only offered for another.
  const proven = new Set(claims.filter((claim) => claim.standing === "proven").map(({ id }) => id));
  const wanted = claims.filter(
    (claim) => claim.standing === standing && (standing === "proven" || !proven.has(claim.id)),
  );
  return [...keyBy(wanted, ({ id }) => id).values()];
}

/** What the verb destroys, who else it hits, and the backends that would keep it waiting. */
export function Stakes({ affected }: Affected): ReactNode {
  const losses = groupBy(
    affected.filter(({ loss }) => loss),
    ({ loss }) => loss?.description,
  );
  const unreachable = affected.filter((one) => one.unreachable).map(({ agent }) => agent);
  return (
    <>
      {[...losses].map(([description, some]) => (
        <Notice
          key={description}
          tone={some[0]?.loss?.takesWork ? "danger" : "warn"}
          title={
            <>
              <Name>{namesOf(some.map(({ agent }) => agent))}</Name>:{" "}
              {some[0]?.loss?.copy === "never" ? "unpushed work will be lost" : "some files will be lost"}
            </>
          }
        >
          {description}
        </Notice>
      ))}
      {affected.map(
        ({ agent, sideEffect }) =>
          sideEffect && (
            <Notice
              key={agent.id}
              tone="warn"
              title={
                <>
                  <Name>{agent.name}</Name>: other agents are affected
                </>
              }
            >
              {sideEffect}
            </Notice>
          ),
      )}
      {affected.some(({ containersUnchecked }) => containersUnchecked) && (
        <Notice tone="warn" title={CONTAINERS_UNCHECKED} />
      )}
      {unreachable.length > 0 && (
        <Notice
          tone="warn"
          title={
            <>
              <Name>{namesOf(unreachable)}</Name>: the backend is not answering
            </>
          }
        >
          What it runs cannot be shown. This will wait until the backend is back.
        </Notice>
      )}
    </>
  );
}

interface OffersProps extends Affected {
  chosen: string[];
  onChange(chosen: string[]): void;
}

/** Compose stacks that only came from the agent's directory. They may be the user's own, so each starts unticked. */
export function OfferedStacks({ affected, chosen, onChange }: OffersProps): ReactNode {
  return [...groupBy(containersOf(affected, "offered"), ({ project }) => project)].map(([project, stack]) => {
    const ids = stack.map(({ id }) => id);
    return (
      <Choice
        key={project}
        checked={ids.every((id) => chosen.includes(id))}
        onChange={(isOn) => onChange([...chosen.filter((id) => !ids.includes(id)), ...(isOn ? ids : [])])}
        hint={`${namesOf(stack)}. It came from the same directory, and may be your own. Volumes are kept either way.`}
      >
        Also stop the Compose stack <Name>{project ?? ""}</Name>
      </Choice>
    );
  });
}

export interface Affected {
  affected: AgentImpact[];
}
