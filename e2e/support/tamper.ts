import { sql } from "drizzle-orm";
import { openDatabase } from "../../db/open";
import type { Curfew } from "./curfew";
import { ROOT } from "./sandbox";

/** Changes the log behind a stopped server's back, as someone with its files could, and starts it again. */
export async function tamper(curfew: Curfew, statement: string, startAgain = (_: Curfew) => curfew.start()) {
  await curfew.stop();
  const { db, close } = await openDatabase({ directory: `${curfew.home}/database`, packageRoot: ROOT });
  await db.execute(sql`alter table events disable trigger events_append_only`);
  await db.execute(sql.raw(statement));
  await close();
  await startAgain(curfew);
}
