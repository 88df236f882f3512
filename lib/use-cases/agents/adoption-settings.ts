import { z } from "zod";
import { describeAdoption } from "@/lib/model/adoption-wording";
import { authorize } from "@/lib/model/authorize";
import type { AdoptionSettings } from "@/lib/model/shapes/backends";
import { cachedUntilWrite } from "@/lib/runtime/revisions";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { type AdoptionChoice, loadAdoptionChoice, saveAdoptionChoice } from "@/lib/store/adoption-settings";
import { appendEvent } from "@/lib/store/log/append";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { isInScope } from "@/lib/util/folders";
import { listSome } from "@/lib/util/format";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { resolveDirectory } from "./spawn-input";

export const adoptionSettingsSchema = z.strictObject({
  auto: z.boolean().optional(),
  folders: z.array(plainText(4096)).max(100).optional().describe("Empty for all that config.yaml allows."),
  reason: reasonText,
  dryRun: z.boolean().default(false),
});

function inEffect({ config: { adopt } }: Runtime, { auto, folders }: AdoptionChoice): AdoptionSettings {
  return { auto: adopt.auto ?? auto, isAutoFixed: adopt.auto !== undefined, folders, within: adopt.within };
}

export const adoptionSettingsOf = cachedUntilWrite(async (runtime) =>
  inEffect(runtime, await loadAdoptionChoice(runtime.db)),
);

/** Folders that were chosen in the dashboard can only narrow those of `config.yaml`. */
export function isWatched({ folders, within }: AdoptionSettings, directory: string): boolean {
  return isInScope(directory, within) && isInScope(directory, folders);
}

function checkFolder(given: string, within: string[]): string {
  const folder = resolveDirectory(given.trim());
  if (!isDirectory(folder))
    throw new CurfewError("INVALID_ARGUMENT", `The folder ${folder} does not exist.`, "Check its spelling.");
  if (isInScope(folder, within)) return folder;
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `${folder} is outside adopt.within in config.yaml (${listSome(within)}).`,
    "Choose a folder inside that, or add this one there and restart Curfew.",
  );
}

export function showAdoptionSettings(ctx: Context): Promise<AdoptionSettings> {
  authorize(ctx, "read the settings");
  return adoptionSettingsOf(ctx.runtime);
}

export async function setAdoptionSettings(ctx: Context, input: unknown): Promise<AdoptionSettings> {
  authorize(ctx, "change the settings");
  const { runtime } = ctx;
  const { auto, folders: given, reason, dryRun } = parseInput(adoptionSettingsSchema, input);
  const { auto: fixed, within } = runtime.config.adopt;
  if (auto !== undefined && auto !== (fixed ?? auto))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `config.yaml sets adopt.auto to ${fixed}.`,
      "Change or remove it there, and restart Curfew.",
    );
  const folders =
    given && unique(given.filter((text) => text.trim()).map((text) => checkFolder(text, within)));
  const settings = await write(runtime, async (tx) => {
    const before = await loadAdoptionChoice(tx);
    const choice = { auto: auto ?? before.auto, folders: folders ?? before.folders };
    const next = inEffect(runtime, choice);
    if (dryRun) return next;
    await saveAdoptionChoice(tx, choice);
    await appendEvent(tx, ctx, {
      type: "adoption.changed",
      reason,
      summary: describeAdoption(next),
      data: choice,
    });
    return next;
  });
  runtime.changes.publish("adoptable");
  return settings;
}
