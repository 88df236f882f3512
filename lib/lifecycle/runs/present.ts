import { gt, isNotNull, isNull, or } from "drizzle-orm";
import { agents } from "@/db/schema";
import { untilNextWrite } from "@/lib/runtime/revisions";

/** The registry, and the ended agents of which a backend still holds something. Oldest first. */
export const presentAgents = untilNextWrite(({ db }) =>
  db
    .select()
    .from(agents)
    .where(or(isNull(agents.endedAt), isNotNull(agents.handle), gt(agents.survivors, 0)))
    .orderBy(agents.seq)
    .execute(),
);
