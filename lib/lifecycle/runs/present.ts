import { gt, isNotNull, isNull, or } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { agents } from "@/db/schema";
import { cachedUntilWrite } from "@/lib/runtime/revisions";

const selectPresent = selectBuiltOnce((db) =>
  db
    .select()
    .from(agents)
    .where(or(isNull(agents.endedAt), isNotNull(agents.handle), gt(agents.survivors, 0)))
    .orderBy(agents.seq),
);

/** The agents not yet ended, and ended ones that still have a handle or survivors. Oldest first. */
export const presentAgents = cachedUntilWrite(({ db }) => selectPresent(db));
