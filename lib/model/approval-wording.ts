import type { StandingRow } from "@/db/schema";
import { type Escalation, type StandingHolder, VERBS, type Verb } from "@/db/types";
import { listSome, plural } from "@/lib/util/format";
import { verbsCoveredBy } from "./approval-rules";

// Shared by the screens, the CLI and the log, so that all use the same words.

/** The standing approval behind the switch "People may stop their own agents". */
export const OWN_AGENTS_ID = "standing_own_agents";

export const ESCALATION_WORDS: Record<Escalation, string> = {
  never: "It never turns into a force kill.",
  covered: "If the agent is unresponsive it turns into a force kill, under this approval.",
  "needs-approval":
    "If the agent is unresponsive, turning it into a force kill needs an approval of its own.",
};

/** Such as "kill fix-auth", or "hibernate 7 agents (a, b, c and 4 more)". */
export function describeAsk({ verb, targets }: { verb: Verb; targets: { name: string }[] }): string {
  const names = targets.map(({ name }) => name);
  return `${verb} ${names.length === 1 ? names[0] : `${plural(names.length, "agent")} (${listSome(names, 3)})`}`;
}

/** A sentence with a space before it, or nothing. */
export function describeNeverSignedIn(names: string[]): string {
  if (names.length === 0) return "";
  return ` ${listSome(names, 8)} ${names.length === 1 ? "has" : "have"} never signed in.`;
}

const OWN_WORDS: Partial<Record<StandingHolder, string>> = {
  person: "the agents that they started",
  owners: "their own agents",
};

export function describeStanding({
  holder,
  holderName,
  verbs,
  workspace,
  ownOnly,
  expired,
}: Omit<StandingRow, "createdAt" | "expiresAt"> & { expired?: boolean }): string {
  const who = {
    agents: "Any agent or MCP client",
    policies: "Any policy",
    schedules: "Any schedule",
    agent: `The agent ${holderName}`,
    person: holderName,
    owners: "People",
  }[holder];
  const what =
    verbsCoveredBy(verbs).length === VERBS.length
      ? "stop, pause or resume"
      : verbs.join(", ").replace(/, (?!.*, )/, " or ");
  const own = OWN_WORDS[holder] ?? "itself and the agents that it started";
  return `${who} ${expired ? "could" : "may"} ${what} ${ownOnly ? own : "any agent"}${workspace ? ` in workspace ${workspace}` : ""}.`;
}
