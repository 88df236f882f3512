import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { resolveHome } from "@/lib/config/home";
import type { Restored } from "@/lib/use-cases/backup/restore";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { formatBytes, plural } from "@/lib/util/format";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, UsageError, withCommonFlags, withExamples } from "../flags";
import { answer, formatTime, print } from "../output";

async function backUp(file: string, flags: CommonFlags): Promise<void> {
  if (isDirectory(file)) throw new UsageError(`${file} is a folder.`, "Give the name of a file in it.");
  if (fs.existsSync(file) && !flags.yes)
    throw new CurfewError(
      "CONFLICT",
      `${file} already exists.`,
      "Choose another name, or add --yes to replace it.",
    );
  const client = new Client();
  const response = await client.stream("GET /backup");
  // No timeout: the last line waits for the check of the log, however long that takes.
  response.setTimeout(0);
  // A backup that fails half-way must not take the place of a whole one.
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(response, fs.createWriteStream(partial, { mode: 0o600, flush: true }));
    fs.renameSync(partial, file);
  } catch (error) {
    fs.rmSync(partial, { force: true });
    throw new CurfewError(
      "UNAVAILABLE",
      `The backup was not written: ${messageOf(error)}.`,
      "Check the folder, and that the server is running.",
    );
  }
  const { integrity } = await client.call("GET /log/integrity");
  await answer(flags, { backup: { file, bytes: fs.statSync(file).size, integrity } }, ({ backup }) => {
    print(`Wrote ${file} (${formatBytes(backup.bytes)}).`);
    if (integrity?.problem) print(`Its log does not verify, and a restore will say so. ${integrity.problem}`);
  });
}

function describeLog({ integrity, integrityAtBackup, unchecked }: Restored): string {
  const events = plural(integrity.events, "event");
  if (integrity.problem) return integrity.problem;
  if (unchecked.length === 0) return `Its log of ${events} is whole.`;
  return integrityAtBackup
    ? `Its log of ${events} was whole when the backup was made, and its hash chain holds.`
    : `The hash chain of its ${events} holds.`;
}

async function restore(file: string, packageRoot: string, flags: CommonFlags): Promise<void> {
  const [{ restoreBackup }, { loadConfig }, { claimHome }] = await Promise.all([
    import("@/lib/use-cases/backup/restore"),
    import("@/lib/config/config"),
    import("@/lib/server/claim-home"),
  ]);
  const home = resolveHome();
  const lock = claimHome(home);
  const restored = await restoreBackup(file, {
    home,
    packageRoot,
    checkpointFolder: loadConfig(home).checkpoints ?? home.checkpoints,
  }).finally(() => lock.unlock());
  process.exitCode = restored.integrity.ok ? 0 : 1;
  await answer(flags, { restored }, () => {
    print(
      `Restored the backup of ${formatTime(restored.createdAt)} into ${process.env.CURFEW_DATABASE_URL ? "PostgreSQL" : home.root}.`,
    );
    print(describeLog(restored));
    for (const sentence of restored.unchecked) print(sentence);
  });
}

export function addBackupCommands(program: Command, packageRoot: string): void {
  withExamples(
    refuseDryRun(withCommonFlags(program.command("backup <file>"), "yes")),
    "curfew backup curfew.jsonl.gz",
  )
    .description("write the database to a file, while the server runs")
    .action(backUp);
  withExamples(
    refuseDryRun(withCommonFlags(program.command("restore <file>"))),
    "CURFEW_HOME=~/curfew-restored curfew restore curfew.jsonl.gz",
  )
    .description("load a backup into a home that has no database, or into an empty PostgreSQL database")
    .action((file: string, flags: CommonFlags) => restore(file, packageRoot, flags));
}
