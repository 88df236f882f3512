import type { ReactNode } from "react";
import type { RequestView } from "@/lib/model/shapes/requests";
import { VERB_WORDS } from "@/lib/model/wording";
import { plural } from "@/lib/util/format";
import { Name, Tag } from "../ui/text";

export function RequestTitle({ request: { verb, targets } }: { request: RequestView }): ReactNode {
  const [only] = targets.length === 1 ? targets : [];
  return (
    <>
      {VERB_WORDS[verb].label} {only ? <Name>{only.name}</Name> : plural(targets.length, "agent")}
    </>
  );
}

/** An agent can take any name, a person's too, so it is always marked. */
export function Requester({ request: { actor } }: { request: RequestView }): ReactNode {
  return (
    <>
      <bdi className="font-medium text-ink">{actor.name}</bdi>{" "}
      {actor.type !== "person" && <Tag>{actor.type}</Tag>}
    </>
  );
}
