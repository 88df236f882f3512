// What a verb on the whole fleet does not cover, before and after.

import type { ReactNode } from "react";
import type { Unadopted } from "@/lib/model/shapes/backends";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { plural } from "@/lib/util/format";
import { Choice } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Name } from "../ui/text";

function UnadoptedList({ unadopted }: { unadopted: Unadopted[] }): ReactNode {
  return (
    <ul>
      {unadopted.map(({ id, name, harness, place, directory }) => (
        <li key={id} title={directory}>
          <span className="text-ink">
            <Name>{name}</Name>
          </span>{" "}
          <bdi className="text-xs">
            {harness}, {place}
          </bdi>
        </li>
      ))}
    </ul>
  );
}

interface OfferProps {
  unadopted: Unadopted[];
  verb: "pause" | "stop";
  isIncluded: boolean;
  onChange(isIncluded: boolean): void;
}

export function UnadoptedOffer({ unadopted, verb, isIncluded, onChange }: OfferProps): ReactNode {
  if (unadopted.length === 0) return null;
  const title = `${plural(unadopted.length, "agent is", "agents are")} not on the fleet${isIncluded ? " yet" : ", and would keep running"}`;
  return (
    <Notice tone="warn" title={title}>
      <UnadoptedList unadopted={unadopted} />
      <div className="text-ink">
        <Choice
          checked={isIncluded}
          onChange={onChange}
          hint={verb === "stop" && "Their work is checked once they are adopted."}
        >
          Adopt and {verb} {unadopted.length === 1 ? "it" : "them"} too
        </Choice>
      </div>
    </Notice>
  );
}

interface LeftAloneProps {
  spared?: SparedAgent[] | undefined;
  unadopted?: Unadopted[] | undefined;
  /** A way to cover the unadopted ones after all. */
  offer?: ReactNode;
}

export function LeftAlone({ spared = [], unadopted = [], offer }: LeftAloneProps): ReactNode {
  return (
    <>
      {spared.length > 0 && (
        <Notice tone="warn" title={`Spared ${plural(spared.length, "agent")}`}>
          {spared.map(({ id, name, reason }) => (
            <p key={id}>
              <Name>{name}</Name>, because {reason}.
            </p>
          ))}
        </Notice>
      )}
      {unadopted.length > 0 && (
        <Notice
          tone="warn"
          title={`${plural(unadopted.length, "agent was", "agents were")} not on the fleet, and kept running`}
        >
          <UnadoptedList unadopted={unadopted} />
          {offer}
        </Notice>
      )}
    </>
  );
}
