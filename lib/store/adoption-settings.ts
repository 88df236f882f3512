import type { Reader, Transaction } from "@/db/database";
import { adoptionSettings } from "@/db/schema";

export interface AdoptionChoice {
  auto: boolean;
  folders: string[];
}

export async function loadAdoptionChoice(db: Reader): Promise<AdoptionChoice> {
  const [{ auto, folders } = { auto: false, folders: [] }] = await db.select().from(adoptionSettings);
  return { auto, folders };
}

export async function saveAdoptionChoice(tx: Transaction, choice: AdoptionChoice): Promise<void> {
  await tx
    .insert(adoptionSettings)
    .values(choice)
    .onConflictDoUpdate({ target: adoptionSettings.id, set: choice });
}
