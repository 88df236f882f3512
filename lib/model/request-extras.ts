// What a request's options allow beyond its verb. The screens, the CLI and the notices all show these.

import type { OperationOptions, Verb } from "@/db/types";
import { formatUtc, plural } from "@/lib/util/format";
import { bringsBack } from "./phases";

interface Asked {
  verb: Verb;
  options: OperationOptions;
}

/** The fields of an impact preview that these descriptions need. */
interface Impact {
  agents: { containers: { id: string; name: string; standing: string }[]; loss: { copy: string } | null }[];
}

type Describe = (asked: Asked, impact?: Impact) => string | false | undefined;

function describeContainers(ids: string[], impact: Impact | undefined): string {
  if (!impact) return `also stop ${plural(ids.length, "container")} from an agent's directory`;
  const claims = impact.agents.flatMap(({ containers }) => containers);
  const names = ids.map((id) => {
    const claim = claims.find((found) => found.id === id);
    if (!claim) return `${id.slice(0, 12)} (not seen running now)`;
    return claim.standing === "spared" ? `${claim.name} (spared for now)` : claim.name;
  });
  return `also stop ${plural(ids.length, "container")} from an agent's directory: ${names.join(", ")}`;
}

/** Every option has an entry, so that a new one cannot be kept from approvers by oversight. */
const EXTRAS: Record<keyof OperationOptions, Describe | null> = {
  stop: ({ verb, options }) => verb === "pause" && options.stop && "stop processes instead of freezing them",
  allowDirty: ({ verb, options }) =>
    options.allowDirty && !bringsBack(verb) && "go ahead despite uncommitted work",
  // `allowDirty` accepts a loss too.
  acceptLoss: ({ verb, options }, impact) =>
    !bringsBack(verb) &&
    (options.acceptLoss ||
      (options.allowDirty && impact?.agents.some(({ loss }) => loss?.copy === "never"))) &&
    "accept the loss of a disk whose work cannot be copied out",
  containers: ({ verb, options: { containers = [] } }, impact) =>
    containers.length > 0 && !bringsBack(verb) && describeContainers(containers, impact),
  issues: ({ options: { issues = [] } }) =>
    issues.length > 0 && `keep any agent from being spawned or woken on ${issues.join(", ")}`,
  fresh: ({ verb, options }) => bringsBack(verb) && options.fresh && "start a new conversation",
  conversation: ({ verb, options }) =>
    bringsBack(verb) && options.conversation && `resume the conversation ${options.conversation}`,
  continue: ({ options }) => options.continue && "tell an agent that had not finished its turn to carry on",
  handoff: ({ verb, options }) =>
    verb === "kill" && options.handoff === "transcript" && "go ahead without asking the agent for a handoff",
  afterTurn: ({ options }) => options.afterTurn && "wait for the end of the turn",
  at: ({ options: { at } }) => at && `start at ${formatUtc(at)}`,
  // The request's `escalation` says what comes of it.
  escalate: null,
  // Curfew sets the rest, and no requester can.
  copiesFirst: null,
  overLimit: null,
  escalationNeedsApproval: null,
  escalated: null,
  waived: null,
  askedBackend: null,
  round: null,
};

/** Phrases that follow "it may". With the impact they name the containers. */
export function extrasOf(asked: Asked, impact?: Impact): string[] {
  return Object.values(EXTRAS).flatMap((describe) => describe?.(asked, impact) || []);
}

/** A sentence with a space before it, or nothing. */
export function describeExtras(asked: Asked): string {
  const extras = extrasOf(asked);
  return extras.length > 0 ? ` Approving lets it ${extras.join(", and ")}.` : "";
}
