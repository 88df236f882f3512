import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { DRIFT_WORDS, describeDrift, describeOffer, describeRestored } from "@/lib/model/drift-wording";
import { isLive } from "@/lib/model/phases";
import type { RescueView } from "@/lib/model/shapes/inspection";
import type { DriftView } from "@/lib/model/shapes/snapshots";
import { CurfewError, errnoOf, isCurfewError } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";
import { shellQuote } from "@/lib/util/shell";
import { escapeControls, oneLine, settleOutput, withoutColour } from "@/lib/util/terminal-text";
import { Client } from "../client";
import { findAgent } from "../find-agent";
import { type CommonFlags, callerEnvironment, UsageError, withCommonFlags } from "../flags";
import { answer, bold, dim, print } from "../output";
import { ask, hasTerminal } from "../prompt";

interface RescueFlags extends CommonFlags {
  restart?: boolean;
  restore?: boolean;
  name?: string;
  branch?: string;
  patch?: boolean;
}

function section(title: string, text: string | null | undefined, otherwise: string): void {
  print(`${bold(title)}\n${text ? withoutColour(settleOutput(text)) : dim(otherwise)}\n`);
}

function describeWork({ rescueRef, diff, trouble, leftOut, leftOutCount, notes }: RescueView): void {
  print(bold(`Uncommitted work${rescueRef ? `, in ${rescueRef}` : ""}`));
  for (const sentence of [...(trouble ? [trouble] : []), ...notes]) print(oneLine(sentence));
  // Carriage returns are dropped first, or `settleOutput` would erase the text before each.
  if (diff?.patch) print(withoutColour(settleOutput(diff.patch.replaceAll("\r", ""))));
  if (diff?.truncated) print(dim("The diff is cut short here; --patch gives all of it."));
  print("");
  if (leftOutCount === 0) return;
  print(bold(`Not in the snapshot: ${plural(leftOutCount, "path")}`));
  for (const { path, reason } of leftOut) print(oneLine(`${path} (${reason})`));
  if (leftOutCount > leftOut.length) print(`and ${leftOutCount - leftOut.length} more`);
  print("");
}

const MAX_SHOWN_FILES = 20;

function printDrift(drift: DriftView | null | undefined): void {
  const sentence = drift && describeDrift(drift);
  if (!sentence) return;
  print(bold(oneLine(sentence)));
  for (const { path, state } of drift.files.slice(0, MAX_SHOWN_FILES))
    print(oneLine(`  ${path} (${DRIFT_WORDS[state]})`));
  if (drift.fileCount > MAX_SHOWN_FILES) print(`  and ${drift.fileCount - MAX_SHOWN_FILES} more`);
  print("");
}

function describe(view: RescueView, drift: DriftView | null): void {
  const { agent, diff, screen, handoff } = view;
  section("Last screen", screen, "None was saved.");
  describeWork(view);
  section("Handoff", handoff, "It gave none.");
  printDrift(drift);
  const command = `curfew rescue ${shellQuote(agent.id)}`;
  if (diff)
    print(
      `Put the snapshot on a branch:   ${command} --branch NAME\nSave it as a patch:             ${command} --patch >work.patch`,
    );
  if (drift?.restorable) print(`Put its files back:             ${command} --restore`);
  if (agent.endedAt) print(`Start a new agent from here:    ${command} --restart`);
}

async function writePatch(client: Client, id: string): Promise<void> {
  const patch = await client.stream("GET /agents/:id/rescue/patch", { id });
  // No timeout: a pager may keep it waiting for any length of time.
  patch.setTimeout(0);
  // A file or a pipe gets the exact bytes, for `git apply`.
  const output = process.stdout.isTTY ? patch.setEncoding("utf8").map(escapeControls) : patch;
  await pipeline(output, process.stdout, { end: false }).catch((error) => {
    if (errnoOf(error) !== "ECONNRESET") throw error;
    throw new CurfewError(
      "UNAVAILABLE",
      "The patch broke off, so what was written is not whole.",
      "Try again.",
    );
  });
}

/** Null from a server of an earlier release, which has no such route. */
async function readDrift(client: Client, id: string): Promise<DriftView | null> {
  try {
    return (await client.call("GET /agents/:id/rescue/drift", { id })).drift;
  } catch (error) {
    if (isCurfewError(error) && error.code === "NOT_FOUND") return null;
    throw error;
  }
}

async function restart(client: Client, id: string, flags: RescueFlags): Promise<void> {
  let { restore } = flags;
  const mayAsk = !restore && !flags.yes && !flags.json && hasTerminal();
  const before = mayAsk ? await readDrift(client, id) : null;
  if (before?.restorable) {
    printDrift(before);
    print(oneLine(describeOffer(before)));
    const reply = await ask("Put the files back before it starts? [y/n] ");
    // Either answer starts an agent, so Ctrl-C must not count as one.
    if (!/^(y|yes|n|no)$/i.test(reply))
      throw new CurfewError("FAILED_PRECONDITION", "Not answered.", "Nothing was changed.");
    restore = /^y/i.test(reply);
  }
  const started = await client.call("POST /agents/:id/rescue/restart", {
    id,
    name: flags.name,
    reason: flags.reason,
    callerEnv: callerEnvironment(),
    ...(restore && { restore }),
  });
  if (started.restored?.failedCount) process.exitCode = 1;
  await answer(flags, started, ({ agent, drift, restored }) => {
    if (restored) print(oneLine(describeRestored(restored)));
    if (!before?.restorable) printDrift(drift);
    if (agent) print(`Spawned ${bold(agent.name)} (${agent.id}) in ${oneLine(agent.directory)}.`);
    if (drift?.restorable && !restored)
      print(`To put the files back, overwriting nothing: curfew rescue ${shellQuote(id)} --restore`);
  });
}

async function rescue(target: string, flags: RescueFlags): Promise<void> {
  if (flags.dryRun && (flags.restart || flags.restore || flags.branch !== undefined))
    throw new UsageError(
      "--restart, --restore and --branch have no dry run.",
      "Leave them out to see what the agent left.",
    );
  const client = new Client();
  const { agent } = await findAgent(client, target, flags);
  if (flags.patch) return writePatch(client, agent.id);
  if (flags.branch !== undefined) {
    const made = await client.call("POST /agents/:id/rescue/branch", {
      id: agent.id,
      branch: flags.branch,
      reason: flags.reason,
    });
    return answer(flags, made, ({ branch }) =>
      print(
        `Its snapshot is now branch ${bold(oneLine(branch))}. The working tree and HEAD are as they were.`,
      ),
    );
  }
  const { id } = agent;
  if (flags.restart) return restart(client, id, flags);
  if (flags.restore) {
    const result = await client.call("POST /agents/:id/rescue/restore", { id, reason: flags.reason });
    if (result.restored.failedCount > 0) process.exitCode = 1;
    return answer(flags, result, ({ restored }) => print(oneLine(describeRestored(restored))));
  }
  await answer(flags, await client.call("GET /agents/:id/rescue", { id }), async (view) =>
    describe(view, isLive(agent) ? null : await readDrift(client, id)),
  );
}

export function addRescueCommand(program: Command): void {
  withCommonFlags(program.command("rescue <agent>"), "workspace", "service", "reason", "yes")
    .description("show what a stopped agent left: its last screen, uncommitted work and handoff")
    .addOption(
      new Option("--branch <name>", "make a branch from its rescue snapshot").conflicts(["patch", "restart"]),
    )
    .addOption(
      new Option("--patch", "write its uncommitted work to standard output, for git apply").conflicts([
        "restart",
        "json",
      ]),
    )
    .option("--restart", "start a new agent on its directory, and give it the handoff")
    .addOption(
      new Option("--restore", "put its files back where they are missing, overwriting nothing").conflicts([
        "branch",
        "patch",
      ]),
    )
    .option("--name <name>", "with --restart, the new agent's name")
    .action(rescue);
}
