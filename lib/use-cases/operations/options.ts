// From the options that a caller gives to those that are stored.
import type { AgentRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";
import { formatUtc } from "@/lib/util/format";
import { COMING_TIME_HINT, parseComingTime } from "@/lib/util/time";
import type { VerbInput } from "./verb-input";

const YEAR_MS = 366 * 86_400_000;

/** A limit's end is given to the minute, and may be rounded down. */
const AFTER_RESET_MS = 60_000;

const VERBS_OF: Partial<Record<keyof VerbInput["options"], Verb[]>> = {
  afterTurn: ["kill", "hibernate"],
  handoff: ["kill", "hibernate"],
  continue: ["wake"],
  untilReset: ["hibernate"],
};

const invalid = (message: string, hint: string): CurfewError =>
  new CurfewError("INVALID_ARGUMENT", message, hint);

function startOf({ verb, options }: VerbInput, now: Date): string | undefined {
  const { at, in: delayMs, untilReset } = options;
  if (at === undefined && delayMs === undefined) return undefined;
  if (at !== undefined && delayMs !== undefined)
    throw invalid("It has both `at` and `in`.", "Give one of them.");
  if (verb === "interrupt" || untilReset)
    throw invalid(
      `${untilReset ? "A sleep until a limit ends" : "An interrupt"} cannot be set for later.`,
      "Leave out `at` and `in`.",
    );
  const start = at === undefined ? new Date(now.getTime() + (delayMs ?? 0)) : parseComingTime(at, now);
  if (!start) throw invalid(`"${at}" is not a time that Curfew can read.`, COMING_TIME_HINT);
  const iso = start.toISOString();
  if (start <= now)
    throw invalid(`${formatUtc(iso)} has passed.`, "Give a later time, or none to start now.");
  if (start.getTime() - now.getTime() > YEAR_MS)
    throw invalid(`${formatUtc(iso)} is more than a year away.`, "Check the date.");
  return iso;
}

export function storedOptionsOf({ clock }: Runtime, input: VerbInput): OperationOptions {
  for (const [name, verbs] of Object.entries(VERBS_OF))
    if (input.options[name as keyof typeof VERBS_OF] && !verbs.includes(input.verb))
      throw invalid(`A ${input.verb} has no option \`${name}\`.`, `It goes with ${verbs.join(" and ")}.`);
  const { dryRun: _, in: __, untilReset: ___, ...options } = input.options;
  return { ...options, at: startOf(input, clock.now()) };
}

/** When to wake agents that sleep out a rate limit: once the last of their limits has ended. */
export function afterResetOf(runtime: Runtime, named: AgentRow[]): string {
  const ends = named.map((agent) => {
    const limit = meterReadingOf(runtime, agent).alerts.find(({ kind }) => kind === "rate-limited");
    if (limit?.until) return Date.parse(limit.until);
    throw new CurfewError(
      "FAILED_PRECONDITION",
      limit ? `${agent.name} has not said when its limit ends.` : `${agent.name} is not rate-limited.`,
      "Hibernate it, and set its wake with `curfew wake --at`.",
    );
  });
  return new Date(Math.max(runtime.clock.now().getTime(), ...ends) + AFTER_RESET_MS).toISOString();
}
