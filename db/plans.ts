import { type PGlite, protocol } from "@electric-sql/pglite";
import { KEEP_PLAN } from "./built-once";

/** A plan suits the tables as they were when it was made. They grow by what is sent, so it is kept for only so much. */
const PLANS_LAST_CHARACTERS = 256_000;

const { serialize } = protocol;

/** Has the embedded database keep the plans of statements that are built once, and plan all others at each use. */
export class Plans {
  /** Null when it is not known. */
  private mode: string | null = null;
  private sentSincePlanning = 0;

  constructor(private readonly client: PGlite) {}

  /** Call it before each prepared statement, while nothing else can use the connection. */
  async prepareFor(text: string, parameters: unknown[]): Promise<void> {
    if (this.sentSincePlanning > PLANS_LAST_CHARACTERS) {
      await this.run("discard plans");
      this.sentSincePlanning = 0;
    }
    for (const value of parameters) this.sentSincePlanning += String(value).length;
    const mode = text.startsWith(KEEP_PLAN) ? "force_generic_plan" : "force_custom_plan";
    if (mode !== this.mode) await this.run(`set plan_cache_mode = ${mode}`);
    this.mode = mode;
  }

  /** A rollback undoes a setting too. */
  noteRollback(): void {
    this.mode = null;
  }

  private async run(command: string): Promise<void> {
    await this.client.execProtocolStream(serialize.query(command), { syncToFs: false });
  }
}
