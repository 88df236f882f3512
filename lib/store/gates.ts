import { and, eq, isNull, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, fleetGate } from "@/db/schema";
import type { Gate } from "@/db/types";
import { CurfewError } from "@/lib/util/errors";
import { equalsIgnoringCase } from "@/lib/util/fold-case";

export async function loadFleetGate(db: Reader): Promise<Gate | null> {
  return (await db.select().from(fleetGate))[0]?.gate ?? null;
}

function held(what: string, { by, reason }: Pick<Gate, "by" | "reason">, hint: string): CurfewError {
  return new CurfewError(
    "FAILED_PRECONDITION",
    `${what} was paused by ${by.name}${reason ? ` (${reason})` : ""}, so nothing in it may start.`,
    hint,
  );
}

export async function requireOpenFleet(db: Reader): Promise<void> {
  const gate = await loadFleetGate(db);
  if (gate)
    throw held(
      "The whole fleet",
      gate,
      "Lift that with `curfew unpause-all`; --keep-paused lifts only the hold.",
    );
}

/** An issue is gated for as long as an agent that was paused with it still has that gate. */
export async function requireOpenIssue(
  db: Reader,
  { issue, workspace }: Pick<AgentRow, "issue" | "workspace">,
): Promise<void> {
  if (!issue) return;
  const holders = await db
    .select({ issue: agents.issue, gate: agents.gate })
    .from(agents)
    .where(
      and(
        eq(agents.workspace, workspace),
        isNull(agents.endedAt),
        sql`${agents.gate} ->> 'holdsIssue' = 'true'`,
      ),
    );
  const gated = holders.find((holder) => equalsIgnoringCase(holder.issue, issue));
  if (gated?.gate)
    throw held(`The issue ${issue}`, gated.gate.issueHold ?? gated.gate, "Unpause the issue first.");
}
