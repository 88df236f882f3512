// `ls`, `pause-all`, `unpause-all` and `kill --force` without a server. It is loaded only when --offline is given.

import { resolveHome } from "@/lib/config/home";
import { actOffline, refuseAgents } from "@/lib/lifecycle/offline/act";
import { type OfflineAgent, type OfflineFleet, openOfflineFleet } from "@/lib/lifecycle/offline/fleet";
import { type Reach, reachOfKill, reachOfPause, reachOfUnpause } from "@/lib/lifecycle/offline/targets";
import { isLive } from "@/lib/model/phases";
import { isSpared } from "@/lib/model/spared";
import { matchesScope } from "@/lib/model/targets";
import { VERB_WORDS } from "@/lib/model/wording";
import type { Intent } from "@/lib/store/journal";
import { formatBytes } from "@/lib/util/format";
import { parseInput, reasonSchema } from "@/lib/util/parse";
import { oneLine } from "@/lib/util/terminal-text";
import { printSpared } from "./describe-impact";
import { type CommonFlags, scopeOf } from "./flags";
import { answer, bold, dim, green, print, printTable, red, yellow } from "./output";
import { confirmOrThrow, requireTerminal } from "./prompt";

type Verb = Intent["verb"];

async function withFleet(
  packageRoot: string,
  verb: Verb | null,
  use: (fleet: OfflineFleet) => Promise<void>,
): Promise<void> {
  const fleet = await openOfflineFleet(resolveHome(), packageRoot);
  try {
    await refuseAgents(fleet, verb);
    await use(fleet);
  } finally {
    for (const driver of fleet.backends.values()) driver.close?.();
  }
}

/** What was seen just now, and only otherwise what the server last knew. */
function stateOf(agent: OfflineAgent): string {
  const { seen, phase } = agent;
  if (seen?.state === "alive") return seen.held ? "frozen" : "running";
  if (seen?.state === "gone" && seen.leftovers > 0) return "survivors";
  if (!isLive(agent)) return phase;
  return seen?.state === "gone" ? "exited" : "unknown";
}

export function listOffline(packageRoot: string, flags: CommonFlags): Promise<void> {
  return withFleet(packageRoot, null, async (fleet) => {
    const scope = await scopeOf(flags);
    const agents = fleet.agents
      .filter((agent) => matchesScope(agent, scope))
      .map((agent) => {
        const { id, name, workspace, kind, issue, backend, directory, driver, seen } = agent;
        const { processCount = null, memoryBytes = null } = seen?.state === "alive" ? seen : {};
        const place = { workspace, kind, issue, backend, directory, isOnThisMachine: driver !== null };
        return { id, name, state: stateOf(agent), ...place, processCount, memoryBytes };
      });
    await answer(flags, { offline: true, isFleetPaused: fleet.isPaused, agents, next: null }, async () => {
      if (fleet.isPaused) print(yellow("The whole fleet is paused."));
      if (agents.length === 0) return print("The server knew of no agents.");
      const rows = agents.map((agent) => [
        agent.name,
        agent.isOnThisMachine ? agent.state : `${agent.state} (elsewhere)`,
        String(agent.processCount ?? ""),
        agent.memoryBytes === null ? "" : formatBytes(agent.memoryBytes),
        agent.workspace,
        agent.backend,
        agent.id,
      ]);
      await printTable(rows, ["NAME", "STATE", "PROCESSES", "MEMORY", "WORKSPACE", "BACKEND", "ID"]);
    });
  });
}

function printReach(verb: Verb, { targets, spared }: Reach): void {
  if (targets.length === 0) print("It would touch no agent.");
  for (const agent of targets)
    print(`${VERB_WORDS[verb].label} ${bold(oneLine(agent.name))} (${stateOf(agent)})`);
  printSpared({ spared });
}

async function run(fleet: OfflineFleet, verb: Verb, reach: Reach, flags: CommonFlags): Promise<void> {
  const { reason } = parseInput(reasonSchema, { reason: flags.reason });
  const { targets, spared } = reach;
  if (flags.dryRun) {
    const agents = targets.map(({ id, name }) => ({ id, name }));
    return answer(flags, { offline: true, verb, agents, spared }, () => printReach(verb, reach));
  }
  if (verb === "force-kill" && !flags.yes) {
    requireTerminal(
      flags,
      "A force-kill ends processes",
      "Add --yes, or see whom it reaches with --dry-run.",
    );
    printReach(verb, reach);
    await confirmOrThrow("Go ahead, with no approval?");
  }
  const results =
    verb === "force-kill" && targets.length === 0 ? [] : await actOffline(fleet, verb, targets, reason);
  const isOutOfReach = spared.some(
    ({ id }) => !fleet.agents.some((one) => one.id === id && isSpared(one) && one.driver),
  );
  if (results.some(({ status }) => status === "failed") || isOutOfReach) process.exitCode = 1;
  await answer(flags, { offline: true, verb, results, spared }, () => {
    for (const { agentName, status, summary, spared: left = [] } of results) {
      print(
        `${status === "succeeded" ? green("✓") : red("✗")} ${bold(oneLine(agentName))}: ${oneLine(summary)}`,
      );
      for (const { name, pid, reason } of left) print(oneLine(`  Spared ${name} (${pid}). ${reason}`));
    }
    printSpared({ spared });
    if (verb === "pause") print("The fleet is paused. Agent CLIs that were not on it were left alone.");
    if (verb !== "force-kill" || results.length > 0)
      print(
        dim("This is in the journal. The server finishes it, and logs it as an override, as soon as it can."),
      );
  });
}

export function pauseOrUnpauseOffline(
  packageRoot: string,
  verb: "pause" | "unpause",
  flags: CommonFlags,
): Promise<void> {
  return withFleet(packageRoot, verb, (fleet) =>
    run(fleet, verb, (verb === "pause" ? reachOfPause : reachOfUnpause)(fleet), flags),
  );
}

export function killOffline(packageRoot: string, targets: string[], flags: CommonFlags): Promise<void> {
  return withFleet(packageRoot, "force-kill", async (fleet) =>
    run(fleet, "force-kill", reachOfKill(fleet, targets, await scopeOf(flags)), flags),
  );
}
