// What a running program that is not on the fleet would be called, and whether it would join by itself.

import { isNotNull } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import type { Candidate } from "@/lib/backends/drivers/contract";
import { cliArgumentsOf } from "@/lib/backends/harnesses/cli-command";
import { siteOfProcesses } from "@/lib/backends/harnesses/site";
import { starterOf } from "@/lib/backends/harnesses/starter";
import { checkoutOf } from "@/lib/backends/harnesses/work-tree";
import { inspector, lineageOf } from "@/lib/backends/processes/inspector";
import { nameFrom } from "@/lib/model/names";
import { isLive } from "@/lib/model/phases";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { cachedUntilWrite } from "@/lib/runtime/revisions";
import type { Runtime } from "@/lib/runtime/runtime";
import { adoptionSettingsOf, isWatched } from "./adoption-settings";

type Standing = Pick<
  Adoptable,
  "agentName" | "foundName" | "instance" | "isUncovered" | "mayJoin" | "isDismissed"
>;

const dismissedInstances = cachedUntilWrite(async ({ db }) => {
  const rows = await db
    .select({ dismissal: agents.dismissal })
    .from(agents)
    .where(isNotNull(agents.dismissal));
  return new Set(rows.flatMap(({ dismissal }) => dismissal?.instances ?? []));
});

export function instanceOf({ local, origin, id }: Candidate): string {
  return local?.instance ?? origin ?? id;
}

function sessionNameOf(runtime: Runtime, found: Adoptable, { local }: Candidate): string | undefined {
  const harness = runtime.harnesses.of(found);
  try {
    const site = local && siteOfProcesses(harness, [local.process], 0);
    return site ? harness.readSignal?.(site)?.givenName : undefined;
  } catch {
    // The CLI's files are undocumented, and its window or directory will do.
    return undefined;
  }
}

function namesOf(runtime: Runtime, found: Adoptable, candidate: Candidate, mayRead: boolean): Standing {
  const { local, directory } = candidate;
  if (!local || found.tool) return {};
  const foundName = nameFrom({
    session: mayRead ? sessionNameOf(runtime, found, candidate) : undefined,
    terminal: local.terminalName,
    branch: mayRead ? checkoutOf(directory)?.branch : null,
    directory,
  });
  // Adopted by hand, it keeps the name of a tmux session that a person chose, unless they chose a closer one.
  const isBetter = local.isNameMadeUp || foundName?.source !== "directory";
  return { foundName, agentName: isBetter ? foundName?.name : undefined };
}

/** `fleet` is every agent on its machine. */
export async function standingOf(
  runtime: Runtime,
  found: Adoptable,
  candidate: Candidate,
  fleet: AgentRow[],
): Promise<Standing> {
  if (!found.recognised) return {};
  const settings = await adoptionSettingsOf(runtime);
  const { local, command, cliCommand = command } = candidate;
  const { isLocal, isOnThisMachine } = runtime.backends.driver(found.backend);
  // A process may have been given another PWD than the directory that it is in.
  const directories = [
    found.directory,
    (local && inspector().directory(local.process.pid)) || found.directory,
  ];
  const isEverywhere = settings.within.length + settings.folders.length === 0;
  const isWithin =
    isEverywhere || (Boolean(isOnThisMachine) && directories.every((each) => isWatched(settings, each)));
  const instance = instanceOf(candidate);
  const isDismissed = (await dismissedInstances(runtime)).has(instance);
  const names = namesOf(runtime, found, candidate, isWithin);
  if (!isWithin) return { ...names, instance, isDismissed };

  const harness = runtime.harnesses.of(found);
  const starter = local && starterOf(local.process.pid);
  const owningRun = local && runtime.vitals.runOwning(lineageOf(local.process.pid));
  const isCovered = fleet.some(
    (agent) => isLive(agent) && (agent.id === starter?.agentId || agent.runId === owningRun),
  );
  const isUncovered = !isCovered && !harness.isUtility?.(cliArgumentsOf(harness, cliCommand));
  const isAnothers = starter?.isAgent || found.parentOrigin || candidate.isAgent === false;
  const mayJoin = isUncovered && isLocal && !isDismissed && !isAnothers && !found.obstacle;
  return { ...names, instance, isDismissed, isUncovered, mayJoin };
}
