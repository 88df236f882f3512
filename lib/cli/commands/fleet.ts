import type { Command } from "commander";
import type { InputOf } from "@/lib/api/calls";
import type { BatchView } from "@/lib/model/shapes/operations";
import { plural } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { asPreview, confirmImpact, type Preview, printPreview } from "../confirm";
import { printSpared, printUnadopted } from "../describe-impact";
import {
  type CommonFlags,
  offlineOption,
  scopeOf,
  UsageError,
  withCommonFlags,
  withExamples,
} from "../flags";
import { followBatch } from "../follow";
import { print } from "../output";
import { confirm, hasTerminal } from "../prompt";

interface FleetFlags
  extends CommonFlags,
    Partial<
      Record<
        | "force"
        | "allowDirty"
        | "escalate"
        | "includeServices"
        | "includeProtected"
        | "includeUnadopted"
        | "keepPaused"
        | "acceptLoss",
        boolean
      >
    > {}

const INCLUDE_UNADOPTED = [
  "--include-unadopted",
  "also adopt and cover the agent CLIs that are not on the fleet",
] as const;

async function stopAll(flags: FleetFlags): Promise<void> {
  const client = new Client();
  const { force, allowDirty, escalate, includeServices, includeProtected, includeUnadopted } = flags;
  const body: InputOf<"POST /fleet/stop"> = {
    force,
    allowDirty,
    escalate,
    includeServices,
    includeProtected,
    includeUnadopted,
    reason: flags.reason,
    ...(await scopeOf(flags)),
  };
  const preview = (): Promise<Preview> =>
    client.call("POST /fleet/stop", { ...body, dryRun: true }).then(asPreview);
  if (body.workspace && !flags.json)
    print(oneLine(`In workspace ${body.workspace}, with its agents' subtrees wherever they are.`));
  if (flags.dryRun) return printPreview(await preview(), flags);
  if (!flags.yes) {
    const { impact } = await preview();
    const found = impact.unadopted ?? [];
    body.reason = await confirmImpact(impact, flags, async () => {
      if (found.length === 0) return;
      if (includeUnadopted) print("These are adopted, and stopped too.");
      const isIncluded = includeUnadopted || (await confirm("Adopt these, and stop them too?"));
      body.includeUnadopted = isIncluded && found.map(({ id }) => id);
    });
    body.shown = impact.agents.map(({ agent }) => agent.id);
  }

  const batch = await client.call("POST /fleet/stop", body);
  await followBatch(client, batch, flags);
  if (flags.json) return;
  if (batch.operations.length === 0) print("There was nothing on the fleet to stop.");
  printSpared(batch);
  printUnadopted(batch.unadopted);
  if (batch.unadopted?.length) print("To stop these too, run `curfew stop-all --include-unadopted`.");
}

/** Asks only once everything else is paused, then repeats Pause all for exactly the agents that it named. */
async function offerLoss(client: Client, batch: BatchView, flags: FleetFlags): Promise<void> {
  const costly = (batch.spared ?? []).filter(({ loss }) => loss !== undefined);
  if (costly.length === 0) return;
  for (const { name, loss } of costly) print(oneLine(`${name}: ${loss}`));
  if (!hasTerminal()) return print("To pause these too, run `curfew pause-all --accept-loss`.");
  if (!(await confirm("Pause these too, and destroy their disks?"))) return;
  const body = { reason: flags.reason, acceptLoss: costly.map(({ id }) => id) };
  const again = await client.call("POST /fleet/pause", body);
  await followBatch(client, again, flags, { offersUndo: false });
  printSpared(again);
}

/** Returns how many still run. */
async function offerUnadopted(
  client: Client,
  { unadopted = [] }: BatchView,
  flags: FleetFlags,
): Promise<number> {
  printUnadopted(unadopted);
  if (unadopted.length === 0) return 0;
  if (!hasTerminal() || !(await confirm("Adopt these, and pause them too?"))) {
    print("To pause these too, run `curfew pause-all --include-unadopted`.");
    return unadopted.length;
  }
  const body = { reason: flags.reason, includeUnadopted: unadopted.map(({ id }) => id) };
  const again = await client.call("POST /fleet/pause", body);
  await followBatch(client, again, flags, { offersUndo: false });
  printUnadopted(again.unadopted);
  return again.unadopted?.length ?? 0;
}

/** Pause all and Unpause all ask for no confirmation. */
async function pauseOrUnpauseAll(
  packageRoot: string,
  verb: "pause" | "unpause",
  flags: FleetFlags,
): Promise<void> {
  if (flags.workspace || flags.service)
    throw new UsageError(
      `${verb}-all always covers the whole fleet.`,
      `Name agents or an issue to \`curfew ${verb}\` instead.`,
    );
  if (flags.offline)
    return (await import("@/lib/cli/offline")).pauseOrUnpauseOffline(packageRoot, verb, flags);
  const client = new Client();
  const { reason, keepPaused, acceptLoss, includeUnadopted, dryRun } = flags;
  const batch = await (verb === "pause"
    ? client.call("POST /fleet/pause", { reason, acceptLoss, includeUnadopted, dryRun })
    : client.call("POST /fleet/unpause", { reason, keepPaused, dryRun }));
  if (flags.dryRun) return printPreview(asPreview(batch), flags);
  await followBatch(client, batch, flags, { offersUndo: false });
  if (flags.json) return;
  printSpared(batch);
  await offerLoss(client, batch, flags);
  const left = await offerUnadopted(client, batch, flags);
  const except =
    left > 0
      ? `, but ${plural(left, "agent CLI outside it still runs", "agent CLIs outside it still run")}`
      : "";
  print(
    verb === "pause"
      ? `The fleet is paused${except}: nothing can be spawned or woken until \`curfew unpause-all\`.`
      : "Agents can be spawned and woken again.",
  );
}

export function addFleetCommands(program: Command, packageRoot: string): void {
  withExamples(
    withCommonFlags(program.command("stop-all"), "workspace", "service", "reason", "yes", "wait", "dryRun"),
    "curfew stop-all --dry-run",
    'curfew stop-all --force --reason "runaway spend" --yes',
  )
    .description("kill every developer agent, sparing services and protected agents")
    .option("-f, --force", "SIGKILL at once, without the work check")
    .option("--include-services", "services too")
    .option("--include-protected", "protected agents too")
    .option(...INCLUDE_UNADOPTED)
    .option("--allow-dirty", "go ahead despite uncommitted work, and keep rescue snapshots")
    .option("--no-escalate", "never turn into a force kill because an agent is unresponsive")
    .action(stopAll);
  withExamples(
    withCommonFlags(program.command("pause-all"), "reason", "wait", "dryRun"),
    'curfew pause-all --reason "leaked key"',
  )
    .description("the emergency brake: pause every agent at once, and hold new ones")
    .option(...INCLUDE_UNADOPTED)
    .option("--accept-loss", "also those whose disk a pause destroys, such as Pods")
    .addOption(offlineOption("includeUnadopted", "acceptLoss"))
    .action((flags: FleetFlags) => pauseOrUnpauseAll(packageRoot, "pause", flags));
  withExamples(
    withCommonFlags(program.command("unpause-all"), "reason", "wait", "dryRun"),
    "curfew unpause-all",
  )
    .description("lift the brake, and unpause the agents that it paused")
    .option("--keep-paused", "lift only the hold on new agents")
    .addOption(offlineOption("keepPaused"))
    .action((flags: FleetFlags) => pauseOrUnpauseAll(packageRoot, "unpause", flags));
}
