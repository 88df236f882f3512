import type { Command } from "commander";
import {
  countSnapshots,
  DEFAULT_PRUNE_AGE,
  everySnapshot,
  formatSize,
  pruneInBatches,
} from "@/lib/model/prune";
import type { Pruned, SnapshotPage, SnapshotView } from "@/lib/model/shapes/snapshots";
import { formatAge } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { type CommonFlags, withCommonFlags, withExamples, withWorkspaceFilter } from "../flags";
import { answer, bold, print, printTable, yellow } from "../output";
import { confirmOrThrow, requireTerminal } from "../prompt";

interface PruneFlags extends CommonFlags {
  olderThan: string;
}

function printSnapshots(
  snapshots: SnapshotView[],
  last: string,
  say: (one: SnapshotView) => string,
): Promise<void> {
  const rows = snapshots.map((snapshot) => [
    snapshot.agentName,
    formatAge(Date.now() - Date.parse(snapshot.takenAt)),
    formatSize(snapshot.bytes),
    say(snapshot),
  ]);
  return printTable(rows, ["AGENT", "AGE", "SIZE", last]);
}

async function describePreview({ snapshots, unreachable }: SnapshotPage, olderThan: string): Promise<void> {
  const removable = snapshots.filter(({ kept }) => !kept);
  const staying = snapshots.filter(({ kept }) => kept);
  if (staying.length > 0) {
    print(bold(`To be kept: ${countSnapshots(staying)}`));
    await printSnapshots(staying, "WHY", ({ kept }) => kept ?? "");
    print();
  }
  if (removable.length > 0) {
    print(bold(`To be removed: ${countSnapshots(removable)}`));
    await printSnapshots(removable, "WHERE", ({ places }) => places.join(", "));
  } else print(`No rescue snapshot older than ${oneLine(olderThan)} can be removed.`);
  const warnings = removable.flatMap((one) => one.warnings.map((text) => `${one.agentName}: ${text}`));
  for (const text of [...warnings, ...unreachable]) print(`${yellow("!")} ${oneLine(text)}`);
}

function describeResult({ pruned, kept }: Pruned, shown: SnapshotView[]): void {
  const removed = new Set(pruned);
  print(`Removed ${countSnapshots(shown.filter(({ id }) => removed.has(id)))}.`);
  for (const { id, reason } of kept)
    print(oneLine(`Kept one of ${shown.find((snapshot) => snapshot.id === id)?.agentName}. ${reason}`));
}

async function prune(flags: PruneFlags): Promise<void> {
  const client = new Client();
  const { olderThan, workspace, reason } = flags;
  const kind = flags.service ? "service" : undefined;
  const preview = await everySnapshot((cursor) =>
    client.call("GET /snapshots", { olderThan, workspace, kind, cursor }),
  );
  if (flags.dryRun) return answer(flags, preview, () => describePreview(preview, olderThan));

  if (!flags.json) await describePreview(preview, olderThan);
  const removable = preview.snapshots.filter(({ kept }) => !kept);
  if (removable.length > 0 && !flags.yes) {
    requireTerminal(flags, "A prune cannot be undone", "Add --yes, or only list them with --dry-run.");
    await confirmOrThrow(`Remove ${countSnapshots(removable)} for good?`);
  }
  const result = await pruneInBatches(
    removable.map(({ id }) => id),
    (ids) => client.call("POST /snapshots/prune", { ids, reason }),
  );
  if (result.kept.length > 0) process.exitCode = 1;
  await answer(flags, result, () => removable.length > 0 && describeResult(result, removable));
}

export function addPruneCommand(program: Command): void {
  const command = withWorkspaceFilter(withCommonFlags(program.command("prune"), "reason", "yes", "dryRun"))
    .description("list old rescue snapshots of ended agents, and remove them once you confirm")
    .option("--older-than <duration>", "such as 12h or 90d", DEFAULT_PRUNE_AGE)
    .action(prune);
  withExamples(command, "curfew prune", "curfew prune --older-than 7d --dry-run");
}
