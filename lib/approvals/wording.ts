import type { StandingRow } from "@/db/schema";
import { type Escalation, VERBS, type Verb } from "@/db/types";
import { listSome, plural } from "@/lib/util/format";

// Shared by the screens, the CLI and the log, so that all use the same words.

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

export function describeStanding({
  holder,
  holderName,
  verbs,
  workspace,
  ownOnly,
}: Omit<StandingRow, "createdAt" | "expiresAt">): string {
  const who = {
    agents: "Any agent or MCP client",
    policies: "Any policy",
    agent: `The agent ${holderName}`,
    person: holderName,
  }[holder];
  const what = verbs.length === VERBS.length ? "use any verb on" : verbs.join(", ");
  const own = holder === "person" ? "what they spawned" : "itself and what it spawned";
  return `${who} may ${what} ${ownOnly ? own : "any agent"}${workspace ? ` in workspace ${workspace}` : ""}.`;
}
