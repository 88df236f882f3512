// For `curfew doctor`, where no server answers: whether one could start on this home's database.
import fs from "node:fs";
import { lockFile } from "@/db/lock";
import type { Home } from "@/lib/config/home";
import { unopenableDatabase } from "./storage";

async function checkPostgres(url: string): Promise<string> {
  const [{ connectClient }, { unusableDatabase }] = await Promise.all([
    import("@/db/postgres"),
    import("@/lib/runtime/replicas/join"),
  ]);
  const client = await connectClient(url, (opening) => opening.on("error", () => {})).catch((error) => {
    throw unusableDatabase(url, error);
  });
  client.connection.stream.destroy();
  return "PostgreSQL answers.";
}

/** Throws what `curfew serve` would. Null if a server has the home, so that the database cannot be opened. */
export async function checkStorage(home: Home): Promise<string | null> {
  if (process.env.CURFEW_DATABASE_URL) return checkPostgres(process.env.CURFEW_DATABASE_URL);
  if (!fs.existsSync(home.database)) return "There is none yet. `curfew serve` makes it.";
  const lock = lockFile(home.lock);
  if (!lock) return null;
  try {
    await (await import("@/db/open")).tryDatabase(home.database);
    return `${home.database} opens.`;
  } catch (error) {
    throw unopenableDatabase(home, error);
  } finally {
    lock.unlock();
  }
}
