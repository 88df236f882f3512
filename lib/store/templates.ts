import { eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type TemplateRow, templates } from "@/db/schema";
import { CurfewError } from "@/lib/util/errors";
import { parseInput, plainText } from "@/lib/util/parse";

export async function getTemplate(db: Reader, name: string): Promise<TemplateRow> {
  const [template] = await db
    .select()
    .from(templates)
    .where(eq(templates.name, parseInput(plainText(300), name)));
  if (template) return template;
  throw new CurfewError(
    "NOT_FOUND",
    `There is no template named "${name}".`,
    "Run `curfew templates` to list them. An admin adds them in Settings.",
  );
}
