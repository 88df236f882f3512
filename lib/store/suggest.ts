import { and, eq, isNull } from "drizzle-orm";
import { distance } from "fastest-levenshtein";
import type { Reader } from "@/db/database";
import { agents } from "@/db/schema";
import { unique } from "@/lib/util/collections";

const MAX_SUGGESTIONS = 3;

/** Names and issues close to a mistyped target. They are only suggested, never acted on. */
export async function suggestTargets(
  db: Reader,
  target: string,
  workspace: string | undefined,
): Promise<string | null> {
  const typed = target.replace(/^(name|issue):/, "").toLowerCase();
  const rows = await db
    .select({ name: agents.name, issue: agents.issue })
    .from(agents)
    .where(and(isNull(agents.endedAt), workspace ? eq(agents.workspace, workspace) : undefined));
  const near = unique(rows.flatMap(({ name, issue }) => (issue ? [name, issue] : [name])))
    .map((text) => ({ text, edits: distance(typed, text.toLowerCase()) }))
    .filter(
      ({ text, edits }) =>
        text !== target &&
        (edits <= Math.min(3, Math.ceil(typed.length / 3)) ||
          (typed.length > 2 && text.toLowerCase().startsWith(typed))),
    )
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_SUGGESTIONS);
  return near.length > 0
    ? `Did you mean ${near.map(({ text }) => `"${text}"`).join(" or ")}? Only a whole name matches.`
    : null;
}
